// A service that runs a plan for each text that it is sent. All its jobs share one engine, and so four
// workers.
//
//   job_service STORE          prints its address, and serves until SIGTERM
//   POST /jobs                 the body is the text; gives the job's id
//   GET /jobs/ID               the job, as `tgrun status --json` has it
//   GET /jobs/ID/result        its answer, once that is proved
//   DELETE /jobs/ID            cancels it
//
// It takes data and never a plan, since a plan runs commands. After a restart it goes on with unfinished
// jobs.

#include <csignal>
#include <iostream>
#include <thread>

#include <httplib.h>
#include <tgrun/tgrun.hpp>

namespace {

using tgrun::Job;
using tgrun::Result;

tgrun::Callbacks own_code() {
  tgrun::Callbacks own;
  own.executors["echo"] = [](const Job& job) { return job.task->prompt; };
  own.executors["sum"] = [](const Job& job) {
    return std::to_string(std::stoi(job.reports.at("words"))) + " words, " +
           std::to_string(std::stoi(job.reports.at("bytes"))) + " bytes\n";
  };
  own.gates["said"] = [](const Job& job) -> Result<std::string> {
    if (job.claim.empty()) return tgrun::bad_input("there is no report");
    return "";
  };
  return own;
}

tgrun::PlanOutline plan_for(const std::string& text) {
  const std::vector checks{tgrun::call_gate("said")};
  return {.name = "count",
          .isolation = tgrun::Isolation::shared,
          .memory = false,
          .tasks = {
              {.id = "text", .prompt = text, .validation = checks, .worker = "echo", .require_review = false},
              {.id = "words", .run = R"(wc -w < "$TGRUN_OUTPUTS/text")", .deps = {"text"}},
              {.id = "bytes", .run = R"(wc -c < "$TGRUN_OUTPUTS/text")", .deps = {"text"}},
              {.id = "answer",
               .prompt = "Sum it up.",
               .deps = {"words", "bytes"},
               .validation = checks,
               .worker = "sum",
               .require_review = false}}};
}

/// Answers with the text that `answer` gives, or with its error.
template <class Answer>
httplib::Server::Handler route(const char* type, Answer answer) {
  return [type, answer](const httplib::Request& request, httplib::Response& response) {
    const Result<std::string> text = answer(request);
    if (!text) response.status = text.error().kind == tgrun::Error::Kind::bad_input ? 400 : 503;
    response.set_content(text ? *text : text.error().message, text ? type : "text/plain");
  };
}

void add_routes(httplib::Server& server, tgrun::Engine& engine) {
  server.Post(
      "/jobs", route("text/plain", [&](const httplib::Request& request) -> Result<std::string> {
        return TGRUN_TRY(engine.start({.plan = TGRUN_TRY(engine.make_plan(plan_for(request.body)))})).id();
      }));
  server.Get(R"(/jobs/(\w+))",
             route("application/json", [&](const httplib::Request& request) -> Result<std::string> {
               return TGRUN_TRY(engine.report(request.matches[1])).json();
             }));
  server.Get(R"(/jobs/(\w+)/result)",
             route("text/plain", [&](const httplib::Request& request) -> Result<std::string> {
               return TGRUN_TRY(engine.report(request.matches[1])).result("answer");
             }));
  server.Delete(
      R"(/jobs/(\w+))", route("text/plain", [&](const httplib::Request& request) -> Result<std::string> {
        TGRUN_TRY(
            engine.steer(request.matches[1], {.verb = tgrun::Steering::Verb::cancel, .task = "answer"}));
        return "cancelled\n";
      }));
}

Result<> serve(const char* store) {
  constexpr std::size_t max_text_bytes = 100'000;
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  const auto engine =
      TGRUN_TRY(tgrun::Engine::create({.store = tgrun::Storage(store), .callbacks = own_code()}));
  for (const tgrun::RunId& id : engine->runs()) {
    const tgrun::RunStatus status = TGRUN_TRY(engine->report(id)).status();
    if (status != tgrun::RunStatus::cancelled && status != tgrun::RunStatus::interrupted) continue;
    if (const auto run = engine->start({.resume = id}); !run)
      std::cerr << id << ": " << run.error().message << '\n';
  }

  httplib::Server server;
  server.set_payload_max_length(max_text_bytes);
  add_routes(server, *engine);
  const int port = server.bind_to_any_port("127.0.0.1");
  if (port < 0) return tgrun::cannot_go_on("no port is free");
  const std::jthread listener([&] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::yield();
  std::cout << "http://127.0.0.1:" << port << '\n' << std::flush;
  int signal = 0;
  sigwait(&stop, &signal);
  server.stop();
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const Result<> served = argc == 2 ? serve(argv[1]) : tgrun::bad_input("usage: job_service STORE");
  if (!served) std::cerr << served.error().message << '\n';
  return served ? 0 : 1;
}
