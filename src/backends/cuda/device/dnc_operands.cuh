#pragma once

#include "dnc_layout.cuh"

// The DNC's memory access is written once for both back ends, for one sequence, as loops that a
// team runs: the lanes of a register on the CPU, and a block of threads on a GPU. A loop's body
// gets a place `at`, with `at(array)` to load, `at.put(array, value)` to store, `at.number()`, and
// `at.expect(array)` to ask the cache for what a later loop will need.
//
//     each(n, body(at))                      each(m, n, body(row, at))
//     total(n, body(at))                     largest(n, body(at))
//     by_rows(m, n, body(row, at), take(row, its total))
//     by_columns(m, n, body(row, at), take(at, its total))
//     once(body())
//
// A loop sees all that earlier ones wrote. The memory lies as (width, rows), so that the long axis
// is the innermost of every loop.
namespace catena::dnc {

/// For a loop that has two totals.
template <class V>
struct Two {
  Two operator+(const Two& other) const { return {first + other.first, second + other.second}; }

  V first, second;
};

/// The state, or its gradient. Without links the last two are null.
template <class T>
struct Parts {
  T *memory, *usage, *write_weights, *read_weights, *precedence, *links;
};

/// The operands of a launch, in the order of primitive::MemoryAccess.
template <class T>
struct Operands {
  static constexpr int kMost = 29;

  T* arrays[kMost];
  /// From one sequence to the next.
  Size steps[kMost];
};

/// Hands out one sequence's part of each operand in turn.
template <class T>
struct Cursor {
  T* next() {
    ++index;
    return operands.arrays[index] + sequence * operands.steps[index];
  }
  Parts<T> parts(const Layout& layout) {
    Parts<T> all{next(), next(), next(), next(), nullptr, nullptr};
    if (layout.has_links != 0) {
      all.precedence = next();
      all.links = next();
    }
    return all;
  }

  const Operands<T>& operands;
  Size sequence;
  int index = -1;
};

/// What both the step and its gradient see.
template <class T>
struct Step : Layout {
  Step(const Layout& layout, Cursor<T>& operands)
      : Layout(layout),
        interface(operands.next()),
        old(operands.parts(layout)),
        now(operands.parts(layout)),
        gates(operands.next()),
        factors(gates + rounded(interface_size())),
        retention(factors + rounded(interface_size())),
        order(retention + line()),
        less_used(order + line()),
        ranks(less_used + line()) {}

  /// Of one look-up.
  struct LookUp {
    T *squared_mask, *dots, *row_scales, *weights;
  };
  LookUp look_up(Size number) const {
    T* first = ranks + (1 + 4 * number) * line();
    // Without masks, all read heads have the first one's norms.
    T* scales = masks != 0 || number == heads ? first + 2 * line() : ranks + 3 * line();
    return {first, first + line(), scales, first + 3 * line()};
  }

  /// Where the links lead from a head's old weights: backward for side 0, and forward for 1.
  T* followed(Size head, Size side) const {
    return ranks + (1 + 4 * (heads + 1) + head * lines_of_links() + side) * line();
  }
  T* sharpened(Size head, Size side) const { return followed(head, side + 2 * sharpens); }

  const T* interface;
  Parts<T> old, now;
  /// At the places of the interface: its sigmoid, but for the modes their softmax.
  T* gates;
  /// Likewise: 1 + softplus for strengths and sharpness, and a key's scale at its start.
  T* factors;
  T* retention;
  /// The rows by rising usage.
  T* order;
  /// For each row, the product of the usages before it in that order.
  T* less_used;
  T* ranks;
};

}  // namespace catena::dnc
