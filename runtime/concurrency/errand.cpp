#include "runtime/concurrency/errand.hpp"

#include <utility>

namespace tgrun {
namespace {

/// Null in a thread that is not willing, and during an errand, so that one never leads to the next.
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

void Errand::offer() {
  if (Errand* errand = errand_of_this_thread()) errand->is_offered_ = true;
}

bool Errand::take(std::function<void()>& job) {
  Errand* errand = errand_of_this_thread();
  if (errand == nullptr || !errand->is_offered_ || errand->is_due()) return false;
  errand->job_ = std::move(job);
  return true;
}

void Errand::run() {
  is_offered_ = false;
  errand_of_this_thread() = nullptr;
  if (const auto job = std::exchange(job_, nullptr)) job();
  errand_of_this_thread() = this;
}

}  // namespace tgrun
