#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "array/selection.h"
#include "autograd/backward.h"
#include "catena/autograd/argument.h"

namespace catena {

/// Knows the rows outside which the gradients of large tables are zero, so that neither clearing
/// them nor an update need pass over the rest. Any other write to a gradient ends that knowledge.
class UsedRows {
 public:
  /// The one that this thread's lookups report to, or null.
  static constinit thread_local UsedRows* current;

  bool knows_any() const { return !tables_.empty(); }
  /// Takes the gradient of the last step, and clears its rows for the next if nothing else has it.
  void recycle(Array gradient);
  /// Forgets the last step's gradients.
  void start_step() { tables_.clear(); }
  /// Frees what was recycled and not needed.
  void end_backward() { cleared_.clear(); }

  /// Adds the pass's gradient at the selection of its first input, which has this shape.
  /// Returns false, with nothing done, unless that is a few rows of a large table on the CPU.
  bool try_add(Backward& pass, const Shape& shape, const Selection& selection);

  /// Runs a program on those rows of the arrays, all of the gradient's shape, in which the gradient
  /// may not be zero. The outputs are the first inputs. Returns false, with nothing done, unless
  /// the rows are known and few.
  bool try_update(const Array& gradient, const Program& program,
                  std::initializer_list<Argument> inputs, Outputs outputs);

 private:
  struct Table {
    std::uint64_t storage;
    std::uint64_t version;
    Shape shape;
    Arrays rows;
  };

  Table* find(const Array& gradient);
  /// Some rows may be repeated. Empty if they are not known, or are not few.
  std::optional<Selection> rows_of(const Array& gradient);
  Array take_zeros(const Shape& shape, const Array& like);

  std::vector<Table> tables_;
  Arrays cleared_;
};

}  // namespace catena
