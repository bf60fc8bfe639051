#include "runtime/base/concurrency/errand.hpp"

#include <utility>

namespace tgrun {
namespace {

Errand*& errand_of_this_thread() {
  thread_local Errand* errand = nullptr;
  return errand;
}

}  // namespace

Errand::Errand() {
  errand_of_this_thread() = this;
}

Errand::~Errand() {
  errand_of_this_thread() = nullptr;
}

bool Errand::take(std::function<void()>& job) {
  Errand* errand = errand_of_this_thread();
  if (errand == nullptr || errand->job_) return false;
  errand->job_ = std::move(job);
  return true;
}

void Errand::run() {
  if (job_) job_();
  job_ = nullptr;  // Only now, so that one errand never leads to the next.
}

}  // namespace tgrun
