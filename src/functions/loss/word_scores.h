#pragma once

#include "catena/autograd/variable.h"

// What the losses over a vocabulary share.
namespace catena {

/// x (batch, features), integer t (batch,) and W (words, features).
void check_word_operands(const char* function, const Variable& x, const Variable& t,
                         const Variable& w);

/// For each row of x, the logistic losses of its products with the rows `ids` (batch, count) of W,
/// added up in at least float32. The two bool arrays broadcast to the ids, and `counts` is 2-D.
Variable logistic_word_losses(const char* function, const Variable& x, const Variable& w,
                              const Array& ids, const Array& is_positive, const Array& counts);

}  // namespace catena
