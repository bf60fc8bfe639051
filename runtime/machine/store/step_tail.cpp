#include "runtime/machine/store/step_tail.hpp"

#include <bit>

#include "runtime/base/io/lines.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/store/activity_log.hpp"

namespace tgrun {
namespace {

std::size_t start_of_last(const Path& file, std::size_t bytes) {
  std::error_code error;
  const std::size_t size = file_size(file, error);
  return error ? 0 : size - std::min(size, bytes);
}

std::size_t whole_characters(std::string_view text) {
  const auto lead = text.substr(text.size() - std::min<std::size_t>(text.size(), 3));
  for (std::size_t held = 1; held <= lead.size(); ++held) {
    const auto wanted = std::countl_one(static_cast<unsigned char>(lead[lead.size() - held]));
    if (wanted != 1) return text.size() - (std::cmp_greater(wanted, held) ? held : 0);
  }
  return text.size();
}

Result<> read_text(const Path& file, std::size_t& offset, bool has_ended,
                   const std::function<void(std::string_view)>& take) {
  if (!path_exists(file)) return {};
  // No further than it reaches now, or a step that prints without end would keep its reader here.
  const std::size_t end = start_of_last(file, 0);
  std::string held;
  const auto pass_on = [&](std::string_view chunk) {
    held += chunk;
    const std::size_t whole = whole_characters(held);
    if (whole > 0) take(std::string_view(held).substr(0, whole));
    offset += whole;
    held.erase(0, whole);
    return offset + held.size() < end;
  };
  TGRUN_TRY(read_chunks(file, pass_on, offset));
  if (has_ended && !held.empty()) {
    take(held);
    offset += held.size();
  }
  return {};
}

void read_activity_from(const Path& file, std::size_t& offset,
                        const std::function<void(const Activity&)>& take) {
  constexpr std::size_t max_line_bytes = 1 << 20;
  const auto take_line = [&](const Line& line) {
    if (!line.terminated) return false;
    offset = line.offset + line.text.size() + 1;
    if (const auto activity = parse_activity(line.text)) take(*activity);
    return true;
  };
  std::ignore = read_lines(file, max_line_bytes, take_line, {.offset = offset});
}

}  // namespace

bool is_agents_step(const Plan& plan, const StepRecord& step) {
  const WorkerSpec* worker = plan.find_worker(step.worker);
  return worker != nullptr && worker->kind != WorkerKind::command;
}

std::string_view unfiled_output(const StepRecord& step, const StepFiles& files) {
  const std::string& output = step.result->output;
  // A step whose setup failed has that one's output for its own.
  const bool is_filed = path_exists(files.output) || read_excerpt(files.setup, event_excerpt_bytes) == output;
  return is_filed ? std::string_view() : output;
}

void StepTail::skip_to_last(std::size_t max_bytes) {
  auto* offset = offsets.begin();
  for (const std::string* file : {&files.setup, &files.activity, &files.output, &files.errors}) {
    *offset = std::max(*offset, start_of_last(*file, max_bytes));
    ++offset;
  }
}

Result<> StepTail::read_on(bool has_ended, const std::function<void(std::string_view)>& take) {
  auto& [setup, activity, output, errors] = offsets;
  TGRUN_TRY(read_text(files.setup, setup, has_ended, take));
  if (reads_activity)
    read_activity_from(files.activity, activity,
                       [&](const Activity& one) { take(describe_activity(one) + '\n'); });
  if (reads_output) TGRUN_TRY(read_text(files.output, output, has_ended, take));
  return read_text(files.errors, errors, has_ended, take);
}

std::string doing_now(const StepFiles& files, bool is_agent) {
  constexpr std::size_t max_bytes = 400;
  constexpr std::size_t activity_bytes = 32'000;
  std::string latest;
  std::size_t offset = start_of_last(files.activity, activity_bytes);
  read_activity_from(files.activity, offset, [&](const Activity& activity) {
    if (activity.kind == Activity::Kind::tool) latest = activity.name + ' ' + activity.text;
    if (activity.kind == Activity::Kind::note) latest = activity.text;
  });
  if (!latest.empty()) return headline(latest, max_bytes);

  auto newest = std::filesystem::file_time_type::min();
  for (const std::string* file : {&files.setup, &files.errors, &files.output}) {
    std::error_code error;
    const auto written = std::filesystem::last_write_time(*file, error);
    if (error || written < newest || (is_agent && file == &files.output)) continue;
    newest = written;
    latest.clear();
    offset = start_of_last(*file, max_bytes);
    std::ignore = read_text(*file, offset, false, [&](std::string_view text) { latest += text; });
  }
  // A progress bar draws itself again behind a carriage return.
  const std::string_view printed = trim(latest);
  return headline(trim(printed.substr(printed.find_last_of("\r\n") + 1)), max_bytes);
}

}  // namespace tgrun
