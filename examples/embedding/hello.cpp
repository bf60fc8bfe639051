#include <iostream>

#include <tgrun/tgrun.hpp>

int main() {
  using namespace tgrun;
  Callbacks own;
  own.executors["host"] = [](const Job& job) { return "Hello, " + job.reports.at("name"); };
  own.reviewers["host"] = [](const Job& job) {
    return Verdict{job.claim.contains("world") ? Outcome::pass : Outcome::fail, "it says " + job.claim};
  };
  const auto engine = Engine::create({.store = Storage::in_memory().value(), .callbacks = own}).value();

  const TaskOutline name{.id = "name", .run = "echo world"};
  const TaskOutline greet{.id = "greet", .prompt = "Greet them.", .deps = {"name"}, .worker = "host"};
  const Run run = engine->start({.plan = engine->make_plan({.tasks = {name, greet}}).value()}).value();
  std::cout << run.wait().value().result("greet").value();
}
