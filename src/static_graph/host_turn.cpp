#include "static_graph/recorded_step.h"

namespace catena {
namespace {

/// Work that needs anything but its old launches needs a new recording, which will say what it is.
class Rehearsal final : public StepRecording {
 public:
  struct Departure {};

  void check_host_access(const char* /*function*/, const Array& /*array*/,
                         bool /*writes*/) override {
    throw Departure();
  }
  void refuse(const char* /*function*/, const char* /*reason*/, const char* /*way_out*/) override {
    throw Departure();
  }
  bool set_immediate(bool /*immediate*/) override { throw Departure(); }
};

}  // namespace

bool HostTurn::advance() {
  if (step_.host_work.empty()) return true;
  Rehearsal rehearsal;
  const ConfigScope<StepRecording*> rehearsing(this_thread.step, &rehearsal);
  for (const RepeatedWork& each : step_.host_work) {
    each.work->advance();
    ++advanced_;
    try {
      if (!step_.recording.numbers.refresh(each.section, [&] { each.work->relaunch(); }))
        return false;
    } catch (const Rehearsal::Departure&) {
      return false;
    }
  }
  return true;
}

HostTurn::~HostTurn() {
  while (advanced_ > 0) step_.host_work[--advanced_].work->retreat();
}

}  // namespace catena
