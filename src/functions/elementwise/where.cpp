#include "autograd/elementwise.h"
#include "catena/functions/manipulation.h"
#include "functions/elementwise/constants.h"

namespace catena {

Variable where(const Variable& condition, const Argument& a, const Argument& b) {
  static const Formula formula{.name = "where",
                               .program = program_of(Op::where),
                               .takes = Takes::anything,
                               .takes_masks = true};
  Array cast;
  const Argument first = beside("where", a, b, cast);
  const Argument second = beside("where", b, a, cast);
  const auto is_floats = [](const Argument& side) {
    return side.array() == nullptr || is_floating(side.array()->dtype());
  };
  const bool has_variable = a.variable() != nullptr || b.variable() != nullptr;
  if (has_variable && condition.dtype() == bool_ && is_floats(first) && is_floats(second)) {
    return apply(formula, condition, first, second);
  }
  // Nothing here has a gradient, or the dtypes are wrong and the array's routine says how.
  const auto plain = [](const Argument& side) {
    return side.array() != nullptr ? ArrayOrScalar(*side.array()) : ArrayOrScalar(side.scalar());
  };
  return where(condition.array(), plain(first), plain(second));
}

}  // namespace catena
