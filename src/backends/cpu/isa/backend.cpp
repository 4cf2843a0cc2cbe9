#include "backends/cpu/isa/kernels.h"
#include "core/denormals.h"
#include "kernels/program.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// From this many elements on, flushing denormals is worth the switch of mode.
constexpr std::int64_t kFlushedFrom = 256;

bool only_moves_values(const Primitive& what) {
  if (const auto* map = std::get_if<primitive::Map>(&what)) {
    return map->program->schedule().code.empty();
  }
  const auto* reduce = std::get_if<primitive::Reduce>(&what);
  return reduce != nullptr && reduce->program == nullptr && reduce->fold >= primitive::Fold::max;
}

template <class What>
void run_primitive(const What& what, const Launch& work) {
  if constexpr (requires { run(what, work); }) {
    run(what, work);
  } else {
    fail<DeviceError>("launch", "the CPU lacks this fast path");
  }
}

/// A fast path that does not say otherwise takes float32 and float64.
template <class What>
bool supports_primitive(const What& what, const Launch& work) {
  if constexpr (requires { supports(what, work); }) return supports(what, work);
  return (requires { run(what, work); }) && work.output().dtype >= float32;
}

template <class What>
std::unique_ptr<Routine> prepare_primitive(const What& what, const Launch& work,
                                           bool may_use_threads) {
  if constexpr (requires { prepare(what, work, may_use_threads); })
    return prepare(what, work, may_use_threads);
  return nullptr;
}

class CpuBackend final : public Backend {
 public:
  std::unique_ptr<Routine> prepare(const Launch& work, bool may_use_threads) const override {
    return std::visit(
        [&](const auto& what) { return prepare_primitive(what, work, may_use_threads); },
        work.primitive);
  }

  void run(const Launch& work) override {
    const DenormalScope mode(
        (this_thread.flushes_denormals || work.output().size >= kFlushedFrom) &&
        !only_moves_values(work.primitive));
    std::visit([&](const auto& what) { run_primitive(what, work); }, work.primitive);
  }

  bool supports(const Launch& work) const override {
    return std::visit([&](const auto& what) { return supports_primitive(what, work); },
                      work.primitive);
  }
};

constinit CpuBackend instance;

}  // namespace

Backend& backend() { return instance; }

}  // namespace catena::cpu::CATENA_ISA
