#include "catena/functions/statistics.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

Entries elementary_functions() {
  return {
      {"tangents",
       {kRows},
       [](In x) {
         return Variables{tan(x[0]), arctan(x[0]), arctanh(x[0])};
       },
       -0.7,
       0.7},
      {"arcsin_arccos",
       {kRows},
       [](In x) {
         return Variables{arcsin(x[0]), arccos(x[0])};
       },
       -0.7,
       0.7},
      {"hyperbolic",
       {kRows},
       [](In x) {
         return Variables{sinh(x[0]), cosh(x[0]), arcsinh(x[0])};
       }},
      {"arccosh", {kRows}, [](In x) { return arccosh(x[0]); }, 1.5, 4},
      {"expm1_and_logarithms",
       {kRows},
       [](In x) {
         return Variables{expm1(x[0]), log1p(x[0]), log2(x[0]), log10(x[0])};
       },
       0.5},
      {"arctan2_hypot",
       {kRows, {3}},
       [](In x) {
         return Variables{arctan2(x[0], x[1]), hypot(x[0], x[1])};
       }},
      {"fmod", {kRows, {3}}, [](In x) { return fmod(x[0], x[1] - 3.75); }, 6.5, 6.75},
      {"steps",
       {kRows},
       [](In x) {
         return x[0] * (sign(x[0]) + floor(x[0]) + ceil(x[0]) + fix(x[0]) + round(x[0]) +
                        floor_divide(x[0], 0.5));
       },
       1.1,
       1.4},
      {"clip",
       {kRows},
       [](In x) {
         return Variables{clip(x[0], -1, 1), clip(x[0], {}, 0)};
       }},
      {"linear_interpolate",
       {{3}, kRows, kRows},
       [](In x) { return linear_interpolate(x[0], x[1], x[2]); }},
      {"bias_scale",
       {kBlocks, {3}},
       [](In x) {
         return Variables{bias(x[0], x[1]), scale(x[0], x[1], -2)};
       }},
      {"identity", {kRows, kBlocks}, [](In x) { return identity(x); }},
  };
}

Entries special_functions() {
  return {
      {"error_functions",
       {kRows},
       [](In x) {
         return Variables{erf(x[0]), erfc(x[0]), ndtr(x[0]), log_ndtr(x[0])};
       }},
      {"erfcx",
       {kRows},
       [](In x) {
         return Variables{erfcx(x[0]), erfcx(x[0] + 10)};
       },
       -1,
       2},
      {"inverse_error_functions",
       {kRows},
       [](In x) {
         return Variables{erfinv(x[0]), erfcinv(x[0]), ndtri(x[0])};
       },
       0.3,
       0.7},
      {"gamma_functions",
       {kRows},
       [](In x) {
         return Variables{lgamma(x[0]), digamma(x[0]), polygamma(constant({0, 1, 2}, int32), x[0]),
                          zeta(2.5, x[0])};
       },
       1,
       4},
  };
}

Entries more_activations() {
  return {
      {"clipped_activations",
       {kRows},
       [](In x) {
         return Variables{clipped_relu(x[0], 1), relu6(x[0]), hard_sigmoid(x[0])};
       },
       -7,
       7},
      {"exponential_activations",
       {kRows},
       [](In x) {
         return Variables{elu(x[0], 0.5), selu(x[0]), log_sigmoid(x[0])};
       }},
      {"gelu",
       {kRows},
       [](In x) {
         return Variables{gelu(x[0]), gelu(x[0], {.approximate = true})};
       }},
      {"silu_mish",
       {kRows},
       [](In x) {
         return Variables{silu(x[0]), mish(x[0])};
       }},
      {"prelu_swish",
       {kBlocks, {3}},
       [](In x) {
         return Variables{prelu(x[0], x[1]), swish(x[0], x[1])};
       }},
      {"rrelu",
       {kRows},
       [](In x) {
         return rrelu(x[0], {.r = broadcast_to(constant({0.125, 0.25, 0.5}), x[0].shape())});
       }},
      {"crelu", {kRows}, [](In x) { return crelu(x[0]); }},
      {"glu", {kBlocks}, [](In x) { return glu(x[0]); }},
      {"maxout", {{kBatch, 6}}, [](In x) { return maxout(x[0], 3); }},
  };
}

Entries sums_of_squares() {
  return {
      {"variance",
       {kBlocks},
       [](In x) { return variance(x[0], 1, {.ddof = 1, .keepdims = true}); }},
      {"standard_deviation",
       {kBlocks},
       [](In x) {
         return standard_deviation(x[0], {1, 2});
       }},
      {"batch_l2_norm_squared", {kBlocks}, [](In x) { return batch_l2_norm_squared(x[0]); }},
  };
}

const Rows kElementwiseRows{elementary_functions, special_functions, more_activations,
                            sums_of_squares};

}  // namespace
}  // namespace catena::test
