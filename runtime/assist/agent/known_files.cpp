#include "runtime/assist/agent/known_files.hpp"

#include "runtime/base/text/ascii.hpp"

namespace tgrun::agent {

KnownFiles::KnownFiles(Path list, std::size_t max_shown_bytes)
    : list_(std::move(list)), max_shown_bytes_(max_shown_bytes) {
  const std::string names = read_file(list_).value_or("");
  for (const std::string_view name : split(names, '\0')) known_.emplace(name);
}

void KnownFiles::add(const Path& file) {
  // If the list is lost, the model is only asked to read again.
  if (known_.insert(file).second) std::ignore = append_file(list_, file.native() + '\0');
}

void KnownFiles::end_turn() {
  for (const Path& file : read_) add(file);
  read_.clear();
}

}  // namespace tgrun::agent
