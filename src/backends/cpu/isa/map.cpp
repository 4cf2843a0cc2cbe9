#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "backends/cpu/isa/flat_map.h"
#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/strided_map.h"
#include "backends/cpu/parallel.h"
#include "kernels/program.h"

namespace catena::cpu::CATENA_ISA {
namespace {

bool fills_with_zeros(const primitive::Map& map, const Launch& work) {
  if (!map.program->schedule().code.empty() || map.program != &identity_program()) return false;
  const auto& [view, number] = work.inputs[0];
  return view == nullptr && map.accumulate == 0 && work.output().dense &&
         std::bit_cast<std::uint64_t>(number.to_double()) == 0;
}

/// Calls `body(offset, bytes)` on parts of a dense array.
template <class Body>
void for_bytes(const View& view, const Body& body) {
  const std::int64_t item = item_size(view.dtype);
  parallel_for(view.size, 1, [&](std::int64_t begin, std::int64_t end) {
    if (begin != end) body(begin * item, static_cast<std::size_t>((end - begin) * item));
  });
}

}  // namespace

void run(const primitive::Map& map, const Launch& work) {
  const View& out = work.output();
  if (try_flat(map, work)) return;
  if (fills_with_zeros(map, work)) {
    return for_bytes(
        out, [&](std::int64_t at, std::size_t bytes) { std::memset(out.data + at, 0, bytes); });
  }
  run_strided(map, {}, work);
}

void run(const primitive::Reduce& reduce, const Launch& work) {
  const View& out = work.output();
  if (out.size == 0) return;
  const bool is_mean = reduce.fold == primitive::Fold::mean;
  const std::int64_t count = work.first_array().size / out.size;
  const double divisor = is_mean ? static_cast<double>(count) : 1;
  const Program* program = reduce.program != nullptr ? reduce.program : &identity_program();
  run_strided({program, 0, true}, {reduce.fold, divisor}, work);

  // No wider type guards the total of float64 values, so one that overflows is taken again scaled.
  if (!is_mean || out.dtype != float64 || count < 2) return;
  const auto* means = reinterpret_cast<const double*>(out.data);
  if (std::all_of(means, means + out.size, [](double mean) { return std::isfinite(mean); })) return;
  constexpr double kScale = 0x1p-60;
  const std::array<Operand, 2> scaled{work.inputs[0], Scalar(kScale)};
  run_strided({&program_of(Op::multiply), 0, true}, {reduce.fold, divisor * kScale},
              {work.primitive, scaled, work.outputs});
}

void run(const primitive::Transfer& /*transfer*/, const Launch& work) {
  for_bytes(work.output(), [&](std::int64_t at, std::size_t bytes) {
    std::memcpy(work.output().data + at, work.input(0).data + at, bytes);
  });
}

void convert(const View& from, const View& to) {
  const primitive::Map copy{&identity_program()};
  const Operand input(from);
  const View* output = &to;
  run_strided(copy, {}, {copy, {&input, 1}, {&output, 1}});
}

}  // namespace catena::cpu::CATENA_ISA
