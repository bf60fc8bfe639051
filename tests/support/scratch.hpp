#pragma once

#include <cstdlib>
#include <stdexcept>

#include "runtime/base/io/file.hpp"

namespace tgrun::testing {

/// The value of a Result that the test relies on.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "(no error)" : result.error().message;
}

/// A temporary folder that goes with the test.
class Scratch {
 public:
  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "tgrun-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    root_ = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code error;
    std::filesystem::remove_all(root_, error);
  }

  [[nodiscard]] const Path& root() const { return root_; }
  [[nodiscard]] Path operator/(const Path& name) const { return root_ / name; }
  [[nodiscard]] std::string read(const Path& name) const {
    return read_file(root_ / name).value_or("(no file)");
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): the path is a convenience.
  Path write(const Path& name, std::string_view content) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    must(write_file(root_ / name, content));
    return root_ / name;
  }

 private:
  Path root_;
};

}  // namespace tgrun::testing
