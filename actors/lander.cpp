#include "actors/lander.hpp"

namespace tgrun {

Lander::behavior_type Lander::make_behavior() {
  return {[this](LandingRequest& request) {
            requests_.push_back(std::move(request));
            if (requests_.size() == 1) start_first();
          },
          [this](Report<CommitResult>& report) {
            tell(requests_.front().task, std::move(report));
            requests_.pop_front();
            if (!requests_.empty()) start_first();
          },
          [this](RebuildRequest& request) {
            context_->brief->post([context = context_, request = std::move(request)] {
              const auto work = [&] { return context->workspace->rebuild(request.order); };
              tell(request.orchestrator, RebuildReport{guarded(work)});
            });
          }};
}

void Lander::on_exit() {
  requests_.clear();
  context_.reset();
}

void Lander::start_first() {
  context_->brief->post([self = self(), context = context_, order = requests_.front().order] {
    const auto* merge = std::get_if<MergeOrder>(&order);
    const auto work = [&] {
      return merge != nullptr ? context->workspace->merge(*merge)
                              : context->workspace->land(std::get<LandOrder>(order));
    };
    tell(self, report_of(guarded(work), {}));
  });
}

}  // namespace tgrun
