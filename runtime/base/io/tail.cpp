#include "runtime/base/io/tail.hpp"

#include <array>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {

bool Tail::read(const std::function<void(std::string_view)>& take) {
  constexpr std::size_t max_line_bytes = std::size_t{8} << 20;
  // A worker may have put anything there, and nothing but a plain file has a size.
  std::error_code error;
  const auto size = static_cast<off_t>(file_size(file_, error));
  if (error || size <= offset_) return false;
  const auto file = Descriptor::open(file_, O_RDONLY | O_NONBLOCK);
  std::array<char, 65536> buffer;
  while (offset_ < size) {
    const auto count = ::pread(file.get(), buffer.data(), buffer.size(), offset_);
    if (count <= 0) break;
    offset_ += count;
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(count)); !rest.empty();) {
      const bool ends_line = rest.contains('\n');
      line_ += take_until(rest, '\n').substr(0, max_line_bytes - line_.size());
      if (ends_line) take(std::exchange(line_, {}));
    }
  }
  return true;
}

}  // namespace tgrun
