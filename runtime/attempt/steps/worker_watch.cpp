#include "runtime/attempt/steps/worker_watch.hpp"

namespace tgrun {
namespace {

using namespace std::chrono_literals;

constexpr Duration patience_after_result = 5s;
constexpr Duration default_idle_timeout = 15min;

}  // namespace

WorkerWatch::WorkerWatch(Worker& worker, const StepFiles& files)
    : worker_(&worker),
      files_(&files),
      speaks_json_(worker.spec().kind != WorkerKind::command),
      output_(files.output) {}

bool WorkerWatch::read() {
  // First, so that a model's call is logged before the tools that it asked for.
  const bool has_news = worker_->poll_files();
  if (speaks_json_)
    return output_.read([&](std::string_view line) { worker_->on_output(parser_.parse(line)); }) || has_news;
  std::error_code error;
  const std::uintmax_t printed =
      std::filesystem::file_size(files_->output, error) + std::filesystem::file_size(files_->errors, error);
  return std::exchange(printed_bytes_, printed) != printed || has_news;
}

Result<> WorkerWatch::log_activity() {
  return append_activity(files_->activity, worker_->transcript().take_activity());
}

Result<bool> WorkerWatch::look(Clock::time_point now) {
  if (read()) last_sign_ = now;
  TGRUN_TRY(log_activity());
  if (worker_->transcript().is_complete) return now - last_sign_ < patience_after_result;
  // A script need not print anything before its end.
  const auto limit = speaks_json_ ? worker_->spec().idle_timeout.value_or(default_idle_timeout)
                                  : worker_->spec().idle_timeout;
  if (limit && now - last_sign_ > *limit) idled_for_ = limit;
  return !idled_for_;
}

Result<> WorkerWatch::finish(const Exit& exit, std::string_view errors) {
  std::ignore = read();
  if (!output_.unfinished().empty()) worker_->on_output(parser_.parse(output_.unfinished()));
  worker_->poll_files();
  std::error_code error;
  // Standard output is copied a moment late.
  const bool errors_came_last =
      !errors.empty() && std::filesystem::last_write_time(files_->errors, error) + 1s >
                             std::filesystem::last_write_time(files_->output, error);
  worker_->on_exit({exit, errors, errors_came_last});
  worker_->transcript().close_all_calls();
  return log_activity();
}

}  // namespace tgrun
