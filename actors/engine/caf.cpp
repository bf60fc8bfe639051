#include "actors/engine/caf.hpp"

#include <caf/all.hpp>

#include "actors/actor.hpp"

namespace tgrun {
namespace {

/// Unlike a functor or a monitor, it can be taken off again, so an actor that owns many runs keeps none.
class CancelAtExit final : public caf::attachable {
 public:
  static constexpr std::size_t subtype = 0x7467;

  CancelAtExit(Run run, const void* key) : run_(std::move(run)), key_(key) {}

  void actor_exited(const caf::error& /*reason*/, caf::execution_unit* /*host*/) override { run_.cancel(); }
  bool matches(const token& what) override { return what.subtype == subtype && what.ptr == key_; }

 private:
  Run run_;
  const void* key_;
};

}  // namespace

Subscriber send_to(caf::actor receiver) {
  return [receiver = std::move(receiver)](const Event& event) { tell(receiver, event); };
}

void link(const Run& run, const caf::actor& owner) {
  if (!owner) {
    run.cancel();  // As for an owner that has exited.
    return;
  }
  const auto key = std::make_shared<char>();
  owner->attach(std::make_unique<CancelAtExit>(run, key.get()));
  run.when_finished([key, address = owner.address()](const RunOutcome& /*outcome*/) {
    if (const auto alive = caf::actor_cast<caf::actor>(address))
      alive->detach({CancelAtExit::subtype, key.get()});
  });
}

}  // namespace tgrun
