#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "catena/autograd/variable.h"

namespace catena {

struct LinearFunctionOptions {
  /// How many leading axes of x are batch axes. The rest are flattened.
  int n_batch_axes = 1;
};

/// `x W^T + b`, where W is (out, in) and b is (out,) or absent.
Variable linear(const Variable& x, const Variable& w, const Variable& b = {},
                const LinearFunctionOptions& options = {});

struct EmbedIDFunctionOptions {
  /// An id that gives a row of zeros.
  std::optional<std::int64_t> ignore_label = {};
};

/// The rows of W (count, size) that the integer ids name. A negative id counts from the end.
Variable embed_id(const Variable& ids, const Variable& w,
                  const EmbedIDFunctionOptions& options = {});

/// The cell and the output of an LSTM.
struct LSTMState {
  Variable c;
  Variable h;

  /// For `static_graph`. As a template it costs other programs no compile time.
  template <class Self = LSTMState>
  auto fields() {
    Self& self = *this;
    return std::tie(self.c, self.h);
  }
};

/// One LSTM step from the cell state c (batch, units) and the gates x (batch, 4 units). Column
/// `4j + k` is gate k of unit j, in the order cell input, input, forget, output. If x has fewer
/// rows, the new c keeps the other rows of the old, and h has the rows of x.
LSTMState lstm(const Variable& c, const Variable& x);

}  // namespace catena
