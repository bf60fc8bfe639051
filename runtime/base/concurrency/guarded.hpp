#pragma once

#include <exception>
#include <string>
#include <type_traits>

#include "messages/error.hpp"

namespace tgrun {

/// The Result of `work`, with an exception as its error: it fails one piece of work, and not the thread.
template <class Work>
std::invoke_result_t<Work> guarded(const Work& work, const char* preface = "internal error: ") {
  try {
    return work();
  } catch (const std::exception& exception) {
    return bad_input(std::string(preface) + exception.what());
  } catch (...) {
    return bad_input(std::string(preface) + "an exception of an unknown type");
  }
}

}  // namespace tgrun
