#include "runtime/assist/forge/request_body.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/assist/forge/pull_request_text.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {

namespace {

constexpr std::string_view start_mark = "<!-- tgrun writes what follows anew, up to its end mark -->";
constexpr std::string_view end_mark = "<!-- end of tgrun's text -->";

}  // namespace

RequestBody::RequestBody(std::string_view text) {
  // What is quoted in between may hold the marks too.
  const auto start = text.find(start_mark);
  const auto end = text.rfind(end_mark);
  const bool has_both = start < end && end != std::string_view::npos;
  before_ = trim(has_both ? text.substr(0, start) : text);
  after_ = has_both ? trim(text.substr(end + end_mark.size())) : "";
}

std::size_t RequestBody::room() const {
  return max_request_bytes - std::min(max_request_bytes, before_.size() + after_.size());
}

std::string RequestBody::with(std::string_view part) const {
  return std::string(
      trim(fmt::format("{}\n\n{}\n\n{}\n{}\n\n{}", before_, start_mark, part, end_mark, after_)));
}

}  // namespace tgrun
