#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "catena/core/runtime.h"
#include "kernels/accelerator.h"
#include "kernels/program.h"

namespace catena {

namespace cpu {
// clang-format off
namespace baseline { Backend& backend(); }
namespace avx2 { Backend& backend(); }
namespace avx512 { Backend& backend(); }
// clang-format on
}  // namespace cpu

namespace {

struct Kernels {
  std::string_view name;
  /// Null where they are not built, or the processor cannot run them.
  Backend& (*backend)() = nullptr;
};

Kernels choose_kernels() {
  std::array<Kernels, 3> sets{{{"avx512"}, {"avx2"}, {"baseline"}}};
#if defined(CATENA_HAS_AVX512)
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    sets[0].backend = cpu::avx512::backend;
  }
#endif
#if defined(CATENA_HAS_AVX2)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    sets[1].backend = cpu::avx2::backend;
  }
#endif
#if defined(CATENA_HAS_BASELINE)
  sets[2].backend = cpu::baseline::backend;
#endif

  const char* setting = std::getenv("CATENA_ISA");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view cap = setting != nullptr && *setting != 0 ? setting : sets[0].name;
  auto* const best = std::ranges::find(sets, cap, &Kernels::name);
  if (best == sets.end()) {
    fail<ValueError>("CATENA_ISA", "'{}' is none of avx512, avx2 and baseline", cap);
  }
  auto* const chosen = std::find_if(best, sets.end(), [](auto& set) { return set.backend; });
  if (chosen == sets.end()) {
    fail<DeviceError>("cpu", "this build has no kernels for this processor at or under {}", cap);
  }
  return *chosen;
}

bool computes_in_float64(const Launch& work) {
  const auto is_float64 = [](const View* view) { return view && view->dtype == float64; };
  return std::ranges::any_of(work.inputs, is_float64, &Operand::view) ||
         std::ranges::any_of(work.outputs, is_float64);
}

/// libmvec rounds differently at each register width. Our own functions do not.
bool calls_libmvec(const Program& program, const Launch& work) {
  for (const Instruction& step : program.schedule().code) {
    switch (step.op) {
      case Op::exp:
      case Op::log:
      case Op::tanh:
      case Op::sigmoid:
      case Op::softplus:
      case Op::log1p:
        if (computes_in_float64(work)) return true;
        break;
      default:
        if (cost_of(step.op) >= cost_of(Op::sin)) return true;
    }
  }
  return false;
}

/// Any 512-bit arithmetic lowers the clock of Intel's processors for a while, which costs a graph
/// of tiny operations a quarter of its speed. So those run on the AVX2 kernels, unless an element's
/// value would then depend on the size of its array.
class BySize final : public Backend {
 public:
  BySize(Backend& narrow, Backend& wide) : narrow_(narrow), wide_(wide) {}

  void run(const Launch& work) override { (is_tiny(work) ? narrow_ : wide_).run(work); }
  bool supports(const Launch& work) const override { return wide_.supports(work); }
  std::unique_ptr<Routine> prepare(const Launch& work, bool may_use_threads) const override {
    return wide_.prepare(work, may_use_threads);
  }

 private:
  static bool is_tiny(const Launch& work) {
    constexpr std::int64_t kMostElements = 32;
    if (work.output().size > kMostElements) return false;
    if (const auto* map = std::get_if<primitive::Map>(&work.primitive)) {
      return !map->sums && !calls_libmvec(*map->program, work);
    }
    return std::holds_alternative<primitive::Reduce>(work.primitive) &&
           work.first_array().size <= kMostElements;
  }

  Backend& narrow_;
  Backend& wide_;
};

Backend& cpu_backend() {
  const Kernels kernels = choose_kernels();
#if defined(CATENA_HAS_AVX2)
  if (kernels.name == "avx512") {
    static BySize both(cpu::avx2::backend(), kernels.backend());
    return both;
  }
#endif
  return kernels.backend();
}

}  // namespace

std::string instruction_set() {
  static const std::string_view name = choose_kernels().name;
  return std::string(name);
}

Backend& backend_for(Device device) {
  if (!device.is_cpu()) [[unlikely]] {
    return accelerator_for(device);
  }
  static Backend& backend = cpu_backend();
  return backend;
}

}  // namespace catena
