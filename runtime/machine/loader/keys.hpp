#pragma once

#include <array>

#include "runtime/machine/loader/fields.hpp"

// Every key of a plan and of the config file. docs/plan.md says what each means.

namespace tgrun::keys {

using enum Key::Use;

// clang-format off
inline constexpr auto plan = std::to_array<Key>({
    {"name"}, {"goal"}, {"description"}, {"reasoning"}, {"tasks"}, {"phases"}, {"workdir"}, {"max_parallel"},
    {"worker"}, {"reviewer"}, {"workers"}, {"validation"}, {"require_review"}, {"max_attempts"}, {"timeout"},
    {"env"}, {"context"}, {"isolation"}, {"sandbox"}, {"memory"},
    {"setup"}, {"protect"}, {"budget_usd"}, {"max_wait"}, {"roles"}, {"mcp_servers"}, {"prices"},
    {"notify"},
    {"status", ignored}, {"cost_usd", ignored}, {"created_at", ignored}, {"updated_at", ignored}});

/// What `tgrun add` takes. These settings are for the added tasks alone.
inline constexpr auto addition = std::to_array<Key>({
    {"name"}, {"goal"}, {"description"}, {"reasoning"}, {"tasks"}, {"phases"}, {"worker"}, {"reviewer"},
    {"workers"}, {"require_review"}, {"max_attempts"}, {"timeout"}, {"roles"}, {"mcp_servers"}});

inline constexpr auto task = std::to_array<Key>({
    {"id"}, {"title"}, {"phase"}, {"prompt"}, {"task", read, "prompt"}, {"description"}, {"reasoning"}, {"run"},
    {"deps"}, {"dependencies", read, "deps"}, {"depends_on", read, "deps"}, {"needs", read, "deps"},
    {"validation"}, {"require_review"}, {"max_attempts"}, {"timeout"}, {"priority"}, {"worker"}, {"reviewer"},
    {"env"}, {"context"}, {"locks"}, {"sandbox"},
    {"agent"}, {"budget_usd"}, {"protect"}, {"tools"},
    {"approve"}, {"resources"}, {"artifacts"},
    {"status", ignored}, {"state", ignored}, {"result", ignored}, {"attempts", ignored}, {"output", ignored},
    {"error", ignored}, {"done", ignored}, {"completed", ignored}, {"verified", ignored}, {"verdict", ignored},
    {"evidence", ignored}, {"cost_usd", ignored}, {"commit", ignored}, {"executor_id", ignored},
    {"reviewer_id", ignored}, {"created_at", ignored}, {"updated_at", ignored}, {"started_at", ignored},
    {"completed_at", ignored}, {"finished_at", ignored}});

inline constexpr auto check = std::to_array<Key>({
    {"run"}, {"call"}, {"expect"}, {"timeout"}, {"must_fail_first"}, {"holdout"}});

inline constexpr auto worker = std::to_array<Key>({
    {"kind"}, {"run"}, {"model"}, {"effort"}, {"args"}, {"env"},
    {"max_parallel"}, {"idle_timeout"}, {"price"}, {"billing"}, {"fallback"},
    {"base_url"}, {"api_key_env"}, {"max_turns"}, {"max_tokens"}, {"context_tokens"}, {"api"}, {"request"}});

inline constexpr auto resources = std::to_array<Key>({{"cpus"}, {"memory"}, {"gpus"}, {"partition"}});
inline constexpr auto price = std::to_array<Key>({{"input"}, {"cached"}, {"cache_write"}, {"output"}});
inline constexpr auto role = std::to_array<Key>({{"instructions"}, {"tools"}});
inline constexpr auto server = std::to_array<Key>({{"command"}, {"args"}, {"run"}, {"env"}, {"tools"}, {"ask"}});
inline constexpr auto phase = std::to_array<Key>({{"id"}, {"title"}, {"description"}});

inline constexpr auto config = std::to_array<Key>({
    {"worker"}, {"reviewer"}, {"workers"}, {"policy"}, {"roles"}, {"mcp_servers"}, {"prices"}, {"ask"},
    {"memory"}});
inline constexpr auto policy = std::to_array<Key>({{"deny"}, {"allow"}});

inline constexpr auto setup = std::to_array<Key>({{"run"}, {"inputs"}, {"keep"}});
inline constexpr auto sandbox = std::to_array<Key>({{"mode"}, {"writable"}, {"network"}});

inline constexpr auto call = std::to_array<Key>({{"cmd"}, {"args"}});
inline constexpr auto envelope = std::to_array<Key>({{"graph"}});
// clang-format on

}  // namespace tgrun::keys
