#include "runtime/core/plan/roles.hpp"

#include "runtime/core/plan/keys.hpp"

namespace tgrun {

std::vector<AgentRole> built_in_roles() {
  constexpr Abilities all{.write = true, .exec = true};
  constexpr Abilities write{.write = true};
  constexpr Abilities exec{.exec = true};
  return {
      {default_role, "", all},
      {"tester",
       "Write and run tests. Each must fail when the behaviour that it names is broken. Report a fault that "
       "you find; do not hide it.",
       all},
      {"formatter", "Format the code with the project's own tools and settings. Change nothing that it does.",
       all},
      {"refactor", "Improve the structure of the code, and keep its behaviour and public names.", write},
      {"shell", "Do the task with shell commands, and report what each one showed.", exec},
      {"git", "Do the task with git commands. Push nothing, and rewrite no history.", exec},
      {"diagnostics",
       "Run the compiler, linters and tests, and report each fault with its place and cause. Mend nothing.",
       exec},
      {"deps", "Manage dependencies with the project's package manager, and keep its lock file in step.",
       exec},
      {"file", "Read the files that the task names, and report what it asks of them."},
      {"search", "Find what the task asks for in the code, and report each place as file:line."},
      {"reviewer",
       "Review the code. Report faults, the worst first, each with its place and a way to mend it."},
      {"planner", "Study the code, and report a plan of small steps with their order and a check for each."},
      {"refiner", "Make the request exact: report what is in and out of scope, and how success is checked."},
      {"verifier", "Hold each claim against the files, and report which are true, with the evidence."},
      {"researcher",
       "Answer the question from what you read. Name your sources, and say what you could not find."}};
}

AgentRole read_role(const Field& entry, const AgentRole* known) {
  const Fields fields(entry.node(), keys::of<AgentRole>, "a role", entry.diagnostics());
  AgentRole role =
      keys::read(fields, known == nullptr ? AgentRole{.name = normalized(entry.key().text())} : *known);
  if (fields["tools"].mentioned()) {
    role.can = {};
  } else if (known == nullptr) {
    entry.reject("needs \"tools\": a list of read, write and exec");
  }
  for (const Field& item : fields["tools"].items()) {
    const std::string tool = normalized(item.text());
    role.can.write |= tool == "write";
    role.can.exec |= tool == "exec";
    if (tool != "read" && tool != "write" && tool != "exec") item.reject("takes read, write and exec");
  }
  return role;
}

}  // namespace tgrun
