#pragma once

#include <cstdint>
#include <vector>

#include "catena/links/connection.h"

// Tree-LSTM layers. A call makes a node's state from those of its children and its input x
// (batch, in_size). Whatever is absent stands for zeros; if all is, the call throws ValueError.
// NOLINTBEGIN(readability-identifier-naming): W_x and the like are Chainer's names
namespace catena {

/// For any number of children, whose order does not matter.
class ChildSumTreeLSTM : public Link {
 public:
  ChildSumTreeLSTM(std::int64_t in_size, std::int64_t out_size);

  LSTMState operator()(const std::vector<LSTMState>& children, const Variable& x) const;

  /// From x to the cell input and the input, output and forget gates.
  Linear& W_x;
  /// From the sum of the children's h to the first three.
  Linear& W_h_aio;
  /// From each child's h to its forget gate.
  Linear& W_h_f;
};

struct NaryTreeLSTMOptions {
  /// How many children a node has.
  std::int64_t n_ary = 2;
};

/// For a fixed number of children, each with weights of its own.
class NaryTreeLSTM : public Link {
 public:
  NaryTreeLSTM(std::int64_t in_size, std::int64_t out_size,
               const NaryTreeLSTMOptions& options = {});

  /// Throws ValueError unless there are `n_ary` children or, for a leaf, none.
  LSTMState operator()(const std::vector<LSTMState>& children, const Variable& x) const;

  /// From x to the gates of `tree_lstm`.
  Linear& W_x;
  /// The same from a child's h. That of child 0 is named "W_h1". Throws IndexError.
  Linear& W_h(std::int64_t child) const;

 private:
  std::vector<Linear*> from_children_;
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
