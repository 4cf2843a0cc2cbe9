#include "catena/functions/calculus.h"

#include <cstddef>
#include <cstdint>

#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/autograd/grad.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "core/checks.h"
#include "core/function_scope.h"

namespace catena {
namespace {

using Function = std::function<Variable(const Variable&)>;

void require_floats(const char* name, const char* what, const Variable& value) {
  if (!value.defined()) fail<ValueError>(name, "{} is not defined", what);
  require_floating(name, value.dtype());
}

void check_graph(const char* name, const Variable& y, const Variables& xs) {
  require_floats(name, "y", y);
  for (const Variable& x : xs) {
    require_floats(name, "x", x);
    // Zeros would be wrong here: y may well depend on it, but nothing was recorded.
    if (!x.requires_grad()) fail<ValueError>(name, "x is a constant; make it with variable()");
  }
}

void check_directions(const char* name, const Variables& xs, const Variables& vs) {
  if (xs.size() != vs.size()) {
    fail<ValueError>(name, "got {} vectors for {} variables", vs.size(), xs.size());
  }
  for (std::size_t i = 0; i < xs.size(); ++i) {
    require_floats(name, "v", vs[i]);
    require_same_shape(name, xs[i].shape(), vs[i].shape());
    require_same_dtype(name, xs[i].dtype(), vs[i].dtype());
    require_same_device(name, xs[i].device(), vs[i].device());
  }
}

void require_one_element(const char* name, const Variable& y) {
  if (y.size() != 1) {
    fail<ShapeError>(name, "y must have one element, but its shape is {}", y.shape());
  }
}

/// The sum of each v times the Jacobian of its y, for each x, with zeros for no dependence.
Variables pull_back(const Variables& ys, const Variables& vs, const Variables& xs,
                    bool create_graph) {
  Variables roots;
  GradOptions options{.create_graph = create_graph};
  for (std::size_t i = 0; i < ys.size(); ++i) {
    if (!ys[i].requires_grad()) continue;
    roots.push_back(ys[i]);
    options.grad_outputs.push_back(vs[i]);
  }
  Variables results = roots.empty() ? Variables(xs.size()) : grad(roots, xs, options);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (!results[i].defined()) results[i] = zeros(xs[i].shape(), xs[i].dtype(), xs[i].device());
  }
  return results;
}

Variable rows_of_jacobian(const char* name, const Variable& y, const Variable& x,
                          bool create_graph) {
  if (y.ndim() + x.ndim() > kMaxDims) {
    fail<ShapeError>(name, "the axes of {} and {} together are more than {}", y.shape(), x.shape(),
                     kMaxDims);
  }
  Shape shape = y.shape();
  for (const std::int64_t length : x.shape()) shape.push_back(length);
  if (shape.elements() == 0 || !y.requires_grad()) return zeros(shape, x.dtype(), x.device());

  const auto mode = using_config(&Config::enable_backprop, create_graph);
  // Allocated before the passes, so that a result too large is refused at once.
  const Array matrix = empty({y.size(), x.size()}, x.dtype(), x.device());
  Variables recorded_rows;
  for (std::int64_t i = 0; i < y.size(); ++i) {
    const Array unit = zeros({y.size()}, y.dtype(), y.device());
    unit[i].fill(1);
    const Variable row =
        pull_back({y}, {unit.reshape(y.shape())}, {x}, create_graph)[0].reshape({x.size()});
    if (create_graph) {
      recorded_rows.push_back(row);
    } else {
      matrix[i].assign(row.array());
    }
  }
  return (create_graph ? stack(recorded_rows) : Variable(matrix)).reshape(shape);
}

/// The function's argument and result. The argument is a variable of its own, so that a use of x
/// that the function has captured counts as a constant.
struct Evaluation {
  Variable x;
  Variable y;
};

Evaluation evaluate(const char* name, const Function& function, const Variable& x) {
  if (!function) fail<ValueError>(name, "the function is empty");
  require_floats(name, "x", x);
  const auto recording = force_backprop_mode();
  const Variable argument = [&] {
    const FunctionScope scope(name);
    return x.requires_grad() ? x * 1 : variable(x.array());
  }();
  return {argument, function(argument)};
}

}  // namespace

Variable jacobian(const Variable& y, const Variable& x, const DerivativeOptions& options) {
  const FunctionScope scope("jacobian");
  check_graph("jacobian", y, {x});
  return rows_of_jacobian("jacobian", y, x, options.create_graph);
}

Variable hessian(const Variable& y, const Variable& x, const DerivativeOptions& options) {
  const FunctionScope scope("hessian");
  check_graph("hessian", y, {x});
  require_one_element("hessian", y);
  const auto recording = force_backprop_mode();
  const Variable slope = pull_back({y}, {Variable()}, {x}, true)[0];
  return rows_of_jacobian("hessian", slope, x, options.create_graph);
}

Variables hvp(const Variable& y, const Variables& xs, const Variables& vs,
              const DerivativeOptions& options) {
  const FunctionScope scope("hvp");
  check_graph("hvp", y, xs);
  require_one_element("hvp", y);
  check_directions("hvp", xs, vs);
  const auto recording = force_backprop_mode();
  // The Hessian is symmetric, so v times it is it times v.
  return pull_back(pull_back({y}, {Variable()}, xs, true), vs, xs, options.create_graph);
}

Variable hvp(const Variable& y, const Variable& x, const Variable& v,
             const DerivativeOptions& options) {
  return hvp(y, Variables{x}, Variables{v}, options)[0];
}

Variable jvp(const Variable& y, const Variables& xs, const Variables& vs,
             const DerivativeOptions& options) {
  const FunctionScope scope("jvp");
  check_graph("jvp", y, xs);
  check_directions("jvp", xs, vs);
  const auto recording = force_backprop_mode();
  // A backward pass is linear in its start u, so pulling v back through it gives J v for any u.
  const Variable u = variable(ones(y.shape(), y.dtype(), y.device()));
  return pull_back(pull_back({y}, {u}, xs, true), vs, {u}, options.create_graph)[0];
}

Variable jvp(const Variable& y, const Variable& x, const Variable& v,
             const DerivativeOptions& options) {
  return jvp(y, Variables{x}, Variables{v}, options);
}

Variable jacobian(const Function& function, const Variable& x, const DerivativeOptions& options) {
  const Evaluation at = evaluate("jacobian", function, x);
  return jacobian(at.y, at.x, options);
}

Variable hessian(const Function& function, const Variable& x, const DerivativeOptions& options) {
  const Evaluation at = evaluate("hessian", function, x);
  return hessian(at.y, at.x, options);
}

Variable hvp(const Function& function, const Variable& x, const Variable& v,
             const DerivativeOptions& options) {
  const Evaluation at = evaluate("hvp", function, x);
  return hvp(at.y, at.x, v, options);
}

Variable jvp(const Function& function, const Variable& x, const Variable& v,
             const DerivativeOptions& options) {
  const Evaluation at = evaluate("jvp", function, x);
  return jvp(at.y, at.x, v, options);
}

}  // namespace catena
