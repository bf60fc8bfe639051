#include "runtime/core/graph/diagram.hpp"

#include <fmt/format.h>

namespace tgrun {
namespace {

bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' || c == '\x7f';
}

std::string mermaid_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\"#%&<>`\\$[]{}|*").contains(c)) {
      escaped += fmt::format("#{};", static_cast<int>(c));
    } else {
      escaped += is_control(c) ? ' ' : c;
    }
  }
  return escaped;
}

std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += is_control(c) ? ' ' : c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

}  // namespace

std::string to_mermaid(const TaskGraph& graph, const Label& label) {
  // Nodes are numbered, since an id such as `end` is a keyword there.
  std::string text = "flowchart TD\n";
  for (const TaskIndex task : graph.tasks()) {
    text += fmt::format("  n{}[\"{}\"]\n", std::to_underlying(task),
                        mermaid_text(label ? label(task) : graph.id(task)));
  }
  for (const TaskIndex task : graph.tasks()) {
    for (const TaskIndex dependant : graph.dependants(task)) {
      text += fmt::format("  n{} --> n{}\n", std::to_underlying(task), std::to_underlying(dependant));
    }
  }
  return text;
}

std::string to_dot(const TaskGraph& graph, const Label& label) {
  std::string text = "digraph plan {\n  node [shape=box];\n";
  for (const TaskIndex task : graph.tasks()) {
    text += fmt::format("  \"{}\" [label=\"{}\"];\n", dot_text(graph.id(task)),
                        dot_text(label ? label(task) : graph.id(task)));
  }
  for (const TaskIndex task : graph.tasks()) {
    for (const TaskIndex dependant : graph.dependants(task)) {
      text += fmt::format("  \"{}\" -> \"{}\";\n", dot_text(graph.id(task)), dot_text(graph.id(dependant)));
    }
  }
  return text + "}\n";
}

}  // namespace tgrun
