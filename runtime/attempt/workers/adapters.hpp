#pragma once

#include "runtime/attempt/workers/worker.hpp"

// A function for each kind of worker, and a home for each agent CLI. Each is in the file of its name.
namespace tgrun {

[[nodiscard]] std::unique_ptr<Worker> claude_worker(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> codex_worker(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> gemini_worker(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> opencode_worker(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> built_in_worker(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> command_worker(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> acp_worker(const Plan& plan, const WorkerSpec& spec);

[[nodiscard]] std::unique_ptr<Worker> claude_over_acp(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> codex_over_acp(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> gemini_over_acp(const Plan& plan, const WorkerSpec& spec);
[[nodiscard]] std::unique_ptr<Worker> opencode_over_acp(const Plan& plan, const WorkerSpec& spec);

extern const CliHome claude_home, codex_home, gemini_home, opencode_home;

/// Sets the variables of the user's own `.env`, as gemini does in a folder that it trusts.
void load_gemini_env_file(const Path& state, Environment& environment);

}  // namespace tgrun
