#include <algorithm>
#include <cstring>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/lines.h"
#include "backends/cpu/parallel.h"

namespace catena::cpu::CATENA_ISA {

void run(const primitive::Concat& concat, const Launch& work) {
  const View& out = work.output();
  const Lines lines(out.shape, concat.axis);
  const std::int64_t item = item_size(out.dtype);
  const std::int64_t slab_bytes = lines.inner * item;
  std::byte* to = out.data;
  for (const Operand& input : work.inputs) {
    const View& part = *input.view;
    if (part.size == 0) continue;
    const std::int64_t row_bytes = part.shape[concat.axis] * slab_bytes;
    // A call to memcpy for each row pays only if rows are long or few.
    if (part.contiguous && (row_bytes >= 32 || lines.outer <= 8)) {
      // Threads share out elements rather than rows, of which the first axis has only one.
      parallel_for(part.size, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t at = begin * item, row = at / row_bytes; at < end * item; ++row) {
          const std::int64_t stop = std::min(end * item, (row + 1) * row_bytes);
          std::memcpy(to + row * (lines.length * slab_bytes - row_bytes) + at, part.data + at,
                      stop - at);
          at = stop;
        }
      });
    } else {
      convert(part, make_view(to, out.dtype, part.shape, out.strides));
    }
    to += row_bytes;
  }
}

}  // namespace catena::cpu::CATENA_ISA
