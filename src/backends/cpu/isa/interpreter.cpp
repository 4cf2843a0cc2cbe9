#include "backends/cpu/isa/interpreter.h"

#include "backends/cpu/isa/operation_rows.h"
#include "backends/cpu/isa/tail.h"

namespace catena::cpu::CATENA_ISA {
namespace {

template <class T, class Row>
void kernel(T* out, const Slot<T>& first, const Slot<T>& second, const Slot<T>& third,
            std::int64_t count) {
  Slot<T> a = first;
  Slot<T> b = Row::kOperands > 1 ? second : a;
  Slot<T> c = Row::kOperands > 2 ? third : a;
  if constexpr (Row::kOperands == 1 && std::is_same_v<T, float>) {
    // exp and its kin are long chains of dependent steps, so several run side by side.
    constexpr int kAtOnce = 4;
    for (; count >= kAtOnce * kLanes<T>; count -= kAtOnce * kLanes<T>) {
      prefetch_next_page<kAtOnce>(a.data);
      prefetch_next_page<kAtOnce>(out);
      Vector<T> results[kAtOnce];
#pragma GCC unroll 4
      for (Vector<T>& result : results) {
        result = Row::apply(load(a.data), Vector<T>{}, Vector<T>{});
        a.data += a.step;
      }
#pragma GCC unroll 4
      for (const Vector<T>& result : results) {
        store(out, result);
        out += kLanes<T>;
      }
    }
  }
  for (; count >= kLanes<T>; count -= kLanes<T>) {
    store(out, Row::apply(load(a.data), load(b.data), load(c.data)));
    out += kLanes<T>;
    a.data += a.step;
    b.data += b.step;
    c.data += c.step;
  }
  if (count == 0) return;
  // Spare lanes hold 1, which is on no function's slow path.
  const auto tail = [&](const Slot<T>& slot) { return load_tail<T>(slot.data, count, 1); };
  Lanes<T>(count).store(out, Row::apply(tail(a), tail(b), tail(c)));
}

template <class T, class Row>
constexpr Kernel<T> kernel_if_defined() {
  if constexpr (std::is_floating_point_v<T> || Row::kForIntegers) {
    return kernel<T, Row>;
  } else {
    return [](T*, const Slot<T>&, const Slot<T>&, const Slot<T>&, std::int64_t) {
      fail<DtypeError>("map", "this operation needs floats");
    };
  }
}

}  // namespace

template <class T>
constinit const std::array<Kernel<T>, kOperationCount> KernelTable<T>::kKernels = {
#define CATENA_ROW(name, operands, for_integers, value) kernel_if_defined<T, row::name>(),
    CATENA_OPERATIONS(CATENA_ROW)
#undef CATENA_ROW
};

template struct KernelTable<float>;
template struct KernelTable<double>;
template struct KernelTable<std::int64_t>;

}  // namespace catena::cpu::CATENA_ISA
