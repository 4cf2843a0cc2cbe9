#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace catena {

/// One element, inside a formula given to `fuse`. Operations on it build a program instead of
/// computing, so a formula cannot branch on it: use `where`. Comparisons give 1 or 0.
class Expr {
 public:
  /// A literal. Throws ValueError outside a formula.
  Expr(double literal);

  /// Arithmetic and comparisons, in which a number stands for its literal.
  friend Expr operator-(Expr a);
  friend Expr operator+(Expr a, Expr b);
  friend Expr operator-(Expr a, Expr b);
  friend Expr operator*(Expr a, Expr b);
  friend Expr operator/(Expr a, Expr b);
  friend Expr operator==(Expr a, Expr b);
  friend Expr operator!=(Expr a, Expr b);
  friend Expr operator<(Expr a, Expr b);
  friend Expr operator<=(Expr a, Expr b);
  friend Expr operator>(Expr a, Expr b);
  friend Expr operator>=(Expr a, Expr b);

 private:
  friend class Tracer;
  Expr(int value, unsigned trace) : value_(value), trace_(trace) {}

  int value_;
  unsigned trace_;
};

// Each is the function of that name in functions/math.h, activation.h or arithmetic.h. The other
// activations take an Expr in functions/activation.h.
Expr abs(Expr x);
Expr square(Expr x);
Expr sqrt(Expr x);
Expr rsqrt(Expr x);
Expr exp(Expr x);
Expr log(Expr x);
Expr tanh(Expr x);
Expr sigmoid(Expr x);
Expr softplus(Expr x);
Expr relu(Expr x);
Expr sin(Expr x);
Expr cos(Expr x);
Expr sign(Expr x);
Expr ceil(Expr x);
Expr fix(Expr x);
Expr floor(Expr x);
Expr round(Expr x);
Expr tan(Expr x);
Expr arcsin(Expr x);
Expr arccos(Expr x);
Expr arctan(Expr x);
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr arcsinh(Expr x);
Expr arccosh(Expr x);
Expr arctanh(Expr x);
Expr expm1(Expr x);
Expr log1p(Expr x);
Expr log2(Expr x);
Expr log10(Expr x);
Expr erf(Expr x);
Expr erfc(Expr x);
Expr erfcx(Expr x);
Expr ndtr(Expr x);
Expr log_ndtr(Expr x);
Expr lgamma(Expr x);
Expr erfinv(Expr x);
Expr erfcinv(Expr x);
Expr ndtri(Expr x);
Expr digamma(Expr x);
Expr polygamma(Expr n, Expr x);
/// The gradient of `x` is NaN: only `q` has one.
Expr zeta(Expr x, Expr q);
Expr arctan2(Expr y, Expr x);
Expr hypot(Expr a, Expr b);
Expr fmod(Expr x, Expr divisor);
Expr floor_divide(Expr a, Expr b);
Expr clip(Expr x, Expr x_min, Expr x_max);
Expr linear_interpolate(Expr p, Expr x, Expr y);
Expr pow(Expr base, Expr exponent);
Expr maximum(Expr a, Expr b);
Expr minimum(Expr a, Expr b);
/// `a` where the condition is not zero, else `b`.
Expr where(Expr condition, Expr a, Expr b);

namespace detail {

class Program;

inline constexpr std::size_t kMaxFormulaOperands = 16;

template <std::size_t>
using ExprAt = Expr;

template <class F, std::size_t... I>
constexpr std::size_t arity(std::index_sequence<I...> /*tried*/) {
  if constexpr (std::is_invocable_v<const F&, ExprAt<I>...>) {
    return sizeof...(I);
  } else if constexpr (sizeof...(I) < kMaxFormulaOperands) {
    return arity<F>(std::make_index_sequence<sizeof...(I) + 1>());
  } else {
    static_assert(sizeof(F) == 0, "a formula takes from 1 to 16 arguments of type Expr");
  }
}

/// The signature of a formula: it takes Exprs and returns one, or an array or tuple of them.
template <class F>
struct FormulaTraits {
  static constexpr std::size_t kInputs = arity<F>(std::make_index_sequence<1>());

  static auto call(const F& formula, std::span<const Expr> inputs) {
    auto result = [&]<std::size_t... I>(std::index_sequence<I...>) { return formula(inputs[I]...); }
    (std::make_index_sequence<kInputs>());
    if constexpr (std::is_same_v<decltype(result), Expr>) {
      return std::array{result};
    } else {
      return std::apply([](auto... each) { return std::array{Expr(each)...}; }, result);
    }
  }

  static constexpr std::size_t kOutputs =
      std::tuple_size_v<decltype(call(std::declval<const F&>(), {}))>;
  static_assert(kOutputs <= kMaxFormulaOperands, "a formula returns at most 16 values");
};

const Program& trace(std::size_t inputs,
                     const std::function<std::vector<Expr>(std::span<const Expr>)>& formula);

/// Runs the formula once and returns its program, which lives as long as the process.
template <class F>
const Program& trace(const F& formula) {
  return trace(FormulaTraits<F>::kInputs, [&](std::span<const Expr> inputs) {
    const auto outputs = FormulaTraits<F>::call(formula, inputs);
    return std::vector<Expr>(outputs.begin(), outputs.end());
  });
}

}  // namespace detail
}  // namespace catena
