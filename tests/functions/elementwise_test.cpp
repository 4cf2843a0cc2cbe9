// The elementwise functions at their edges. The catalogue and the conformance cases have the rest.

#include <cmath>

#include "catena/functions/fuse.h"
#include "catena/functions/statistics.h"
#include "support/functions.h"

namespace catena::test {
namespace {

class Elementwise : public testing::Test {
 protected:
  using X = const Variable&;
  using Unary = Variable (*)(X);

  static Variable exact_gelu(X x) { return gelu(x); }
  static Variable tanh_gelu(X x) { return gelu(x, {.approximate = true}); }
};

TEST_F(Elementwise, AgreesWithMpmathInTheTailsAndNearZeros) {
  struct Point {
    double x, y, slope;
  };
  const std::vector<std::pair<Unary, std::vector<Point>>> table{
      {tan, {{1.5703125, 2066.8551897466036, 4271891.375382468}}},
      {arcsin, {{1 - 0x1p-20, 1.5694152587531343, 724.077516568578}}},
      {arccos, {{1 - 0x1p-20, 0.0013810680417624171, -724.077516568578}}},
      {arctan, {{-0x1p40, -1.570796326793987, 8.271806125530277e-25}}},
      {sinh,
       {{0x1p-40, 9.094947017729282e-13, 1.0},
        {89, 2.2448064095871728e+38, 2.2448064095871728e+38}}},
      {cosh, {{-89, 2.2448064095871728e+38, -2.2448064095871728e+38}}},
      {arcsinh, {{-0x1p100, -70.00786523655448, 7.888609052210118e-31}}},
      {arccosh,
       {{1 + 0x1p-20, 0.0013810678222475811, 724.077171301595},
        {0x1p100, 70.00786523655448, 7.888609052210118e-31}}},
      {arctanh,
       {{0x1p-40, 9.094947017729282e-13, 1.0}, {1 - 0x1p-20, 7.27804515746079, 524288.2500001192}}},
      {expm1,
       {{0x1p-40, 9.094947017733418e-13, 1.0000000000009095}, {-40, -1.0, 4.248354255291589e-18}}},
      {log1p,
       {{-0x1p-40, -9.094947017733418e-13, 1.0000000000009095},
        {0x1p100, 69.31471805599453, 7.888609052210118e-31}}},
      {log2, {{0x1p-100, -100.0, 1.8288332345291844e+30}}},
      {log10, {{1000, 3.0, 0.00043429448190325184}}},
      {erf,
       {{0x1p-40, 1.0262548740643184e-12, 1.1283791670955126}, {6, 1.0, 2.617301239249265e-16}}},
      {erfc,
       {{-1, 1.8427007929497148, -0.4151074974205947},
        {9, 4.13703174651381e-37, -7.492073428245974e-36}}},
      {erfcx,
       {{-9, 3.0121946291700612e+35, -5.42195033250611e+36},
        {0.5, 0.6156903441929259, -0.5126888229025867},
        {0x1p40, 5.131274370321592e-13, -4.666866853150706e-25}}},
      {erfinv,
       {{0x1p-40, 8.060186932677953e-13, 0.886226925452758},
        {-0.5, -0.4769362762044699, 1.1125848189719498},
        {1 - 0x1p-20, 3.465505025803331, 145647.2448881287}}},
      {erfcinv,
       {{0x1p-100, 8.163048919217452, -7.707568869059352e+28},
        {2 - 0x1p-20, -3.465505025803331, -145647.2448881287}}},
      {ndtr,
       {{-12, 1.776482112077679e-33, 2.1463837356630605e-32},
        {-1, 0.15865525393145705, 0.24197072451914334},
        {3, 0.9986501019683699, 0.0044318484119380075}}},
      {ndtri,
       {{0x1p-100, -11.484540434973038, 1.0956034831763978e+29},
        {0.5 + 0x1p-20, 2.390507006295574e-06, 2.5066282746381625}}},
      {log_ndtr,
       {{-0x1p40, -6.044629098073146e+23, 1099511627776.0},
        {-20, -203.91715537109727, 20.04975306852785},
        {12, -1.776482112077679e-33, 2.1463837356630605e-32}}},
      {lgamma,
       {{0x1p-100, 69.31471805599453, -1.2676506002282294e+30},
        {1 + 0x1p-20, -5.504750066148867e-07, -0.5772140961712544},
        {2 - 0x1p-20, -4.0319826848018475e-07, 0.42278372004122805},
        {9.5, 11.689333420797269, 2.1977378764029494},
        {0x1p100, 8.659919334810373e+31, 69.31471805599453},
        {-100.25, -363.4009232278215, 7.754238959208646}}},
      {digamma,
       {{0.25, -4.2274535333762655, 17.19732915450711},
        {1.4609375, -0.0006724023902428804, 0.9682877462855093},
        {9.5, 2.1977378764029494, 0.11099728846909904},
        {-100.25, 7.754238959208646, 19.729283325349364}}},
      {[](X x) { return polygamma(1, x); },
       {{0x1p-20, 1099511627777.645, -2.305843009213694e+18},
        {0x1p40, 9.094947017733418e-13, -8.2718061255378e-25},
        {-2.25, 19.37941051186914, 123.89694977406016}}},
      {[](X x) { return polygamma(40, x); }, {{20, -4.301466908235026e-06, 8.750968281345477e-06}}},
      {[](X x) { return zeta(1.5, x); },
       {{0.5, 4.776537947554833, -9.370665951853217},
        {0x1p50, 5.960464477539064e-08, -2.6469779601696903e-23}}},
      {[](X x) { return zeta(3, x); }, {{-2.25, -61.94847488703008, -779.2275115943572}}},
      {exact_gelu,
       {{-12, -2.1317785344932147e-32, -2.5578956616748956e-31},
        {1, 0.8413447460685429, 1.0833154705876864}}},
      {tanh_gelu,
       {{-4, -7.024594819237268e-05, -0.0003351231971226708},
        {1, 0.8411919906082767, 1.0829640838457826}}},
      {silu, {{-80, -1.4438811102763322e-33, -1.425832596397878e-33}}},
      {mish,
       {{-80, -1.4438811102763322e-33, -1.425832596397878e-33},
        {1, 0.8650983882673103, 1.0490362200997922}}},
      {log_sigmoid, {{-200, -200.0, 1.0}, {80, -1.8048513878454153e-35, 1.8048513878454153e-35}}},
      {[](X x) { return elu(x); },
       {{-0x1p-40, -9.094947017725146e-13, 0.9999999999990905},
        {-40, -1.0, 4.248354255291589e-18}}},
  };
  for (const auto& [function, points] : table) {
    for (const Dtype dtype : {float32, float64}) {
      for (const Point& point : points) {
        const Variable x = leaf({point.x}, dtype);
        const Variable y = function(x);
        EXPECT_TRUE(holds(y, {point.y}, 64 * spacing(dtype))) << y.creator().label() << point.x;
        EXPECT_TRUE(has_gradient(y, x, {point.slope}, 256 * spacing(dtype))) << point.x;
      }
    }
  }
}

TEST_F(Elementwise, HasTheLimitsAtPolesAndInfinitiesAndKeepsNan) {
  struct Row {
    Unary function;
    Values x, y;
  };
  const std::vector<Row> table{
      {log1p, {-2, -1, kInf}, {kNan, -kInf, kInf}},
      {log2, {0, 8, 0x1p-10}, {-kInf, 3, -10}},
      {expm1, {-kInf, 0, kInf}, {-1, 0, kInf}},
      {arctanh, {-1, 1, 2}, {-kInf, kInf, kNan}},
      {erfcx, {-kInf, kInf}, {kInf, 0}},
      {erfinv, {-1, 0, 1, 2}, {-kInf, 0, kInf, kNan}},
      {erfcinv, {-1, 0, 1, 2, 3}, {kNan, kInf, 0, -kInf, kNan}},
      {ndtr, {-kInf, kInf}, {0, 1}},
      {ndtri, {-1, 0, 0.5, 1, 2}, {kNan, -kInf, 0, kInf, kNan}},
      {log_ndtr, {-kInf, kInf}, {-kInf, 0}},
      {lgamma, {-kInf, -3, 0, 1, 2, kInf}, {kInf, kInf, kInf, 0, 0, kInf}},
      {digamma, {-3, 0, kInf}, {kNan, -kInf, kInf}},
      {[](X x) { return polygamma(1, x); }, {-3, 0, kInf}, {kInf, kInf, 0}},
      {[](X x) { return polygamma(constant({-1}, int32), x); }, {1}, {kNan}},
      {[](X x) { return zeta(x.array(), ones({}, x.dtype())); },
       {0.5, 1, 1000, kInf},
       {kNan, kInf, 1, 1}},
      {[](X x) { return zeta(1.5, x); }, {-0.5, 0, kInf}, {kNan, kInf, 0}},
      {[](X x) { return fmod(x, -3); }, {-7, 6, 8192, kInf}, {-1, 0, 2, kNan}},
      {[](X x) { return floor_divide(x, -2); }, {-3, 3, kInf}, {1, -2, -kInf}},
      {[](X x) { return clip(x, {}, 1); }, {-kInf, kInf}, {-kInf, 1}},
      {sign, {-kInf, 0, 0.5}, {-1, 0, 1}},
      {floor, {-0.5, 2.5, kInf}, {-1, 2, kInf}},
      {ceil, {-0.5, 2.5, kInf}, {0, 3, kInf}},
      {fix, {-1.5, 2.5, -kInf}, {-1, 2, -kInf}},
      {round, {-1.5, 0.5, 2.5, 2.75, kInf}, {-2, 0, 2, 3, kInf}},
      {relu6, {-kInf, kInf}, {0, 6}},
      {hard_sigmoid, {-kInf, kInf}, {0, 1}},
      {log_sigmoid, {-kInf, kInf}, {-kInf, 0}},
      {[](X x) { return elu(x); }, {-kInf, kInf}, {-1, kInf}},
  };
  for (Row row : table) {
    row.x.push_back(kNan);
    row.y.push_back(kNan);
    for (const Dtype dtype : {float16, float32, float64}) {
      const Variable y = row.function(leaf(row.x, dtype));
      EXPECT_TRUE(holds(y, row.y)) << y.creator().label() << ' ' << dtype;
    }
  }
}

TEST_F(Elementwise, GatesBecomeReluFarOut) {
  const Unary unit_swish = [](X x) { return swish(x, ones({})); };
  for (const Unary gate : std::vector<Unary>{exact_gelu, tanh_gelu, silu, mish, unit_swish}) {
    const Variable x = leaf({-kInf, -0x1p127, 0x1p127, kInf});
    EXPECT_TRUE(holds(gate(x), {0, 0, 0x1p127, kInf}));
    EXPECT_TRUE(has_gradient(8 * gate(x), x, {0, 0, 8, 8}));
    EXPECT_TRUE(holds(gate(constant({kNan})), {kNan}));
  }
}

TEST_F(Elementwise, SecondDerivativesDoNotCancelFarOut) {
  const Variable x = leaf({1000});
  EXPECT_TRUE(holds(derivative(erfcx(x), x, 2), {1.12837578e-9}, 1e-5));
  EXPECT_TRUE(holds(derivative(log_ndtr(-x), x, 2), {-0.999999}, 1e-6));
}

TEST_F(Elementwise, MaskedElementsAddNothing) {  // hard case 5
  for (const Unary function : std::vector<Unary>{arcsin, arccosh, arctanh, log1p, log2, erfinv,
                                                 ndtri, lgamma, digamma, sinh, expm1, erfcx}) {
    const Variable x = leaf({-200, -1, 0, 1, 200});
    EXPECT_TRUE(has_gradient(where(zeros({}, bool_), function(x), 0), x, Values(5, 0)));
  }
}

TEST_F(Elementwise, AnglesAndLengthsNeedNoSquareToFit) {  // hard case 9
  const Variable y = leaf({3e25, 3e-25, 0});
  const Variable x = leaf({4e25, 4e-25, 0});
  EXPECT_TRUE(has_gradient(arctan2(y, x), y, {1.6e-26, 1.6e24, 0}, 1e-6));
  EXPECT_TRUE(has_gradient(arctan2(y, x), x, {-1.2e-26, -1.2e24, 0}, 1e-6));
  EXPECT_TRUE(holds(hypot(y, x), {5e25, 5e-25, 0}, 1e-6));
  EXPECT_TRUE(has_gradient(hypot(y, x), y, {0.6, 0.6, 0}, 1e-6));
}

TEST_F(Elementwise, RemaindersAreExact) {
  for (const Dtype dtype : {float32, float64}) {
    const Array divisors = spread({64}, -3, 3, dtype);
    for (const double size : {0.3, 7., 1e6, 1e15, 1e30}) {
      const Array xs = round(spread({64}, -size, size, dtype, 1)).array() * divisors;
      Values want = values_of(xs);
      const Values by = values_of(divisors);
      for (std::size_t i = 0; i < want.size(); ++i) want[i] = std::fmod(want[i], by[i]);
      EXPECT_TRUE(holds(fmod(xs, divisors), want)) << size;
    }
    EXPECT_TRUE(
        holds(fmod(constant({3}, dtype), constant({0, kInf, kNan}, dtype)), {kNan, 3, kNan}));
  }
}

TEST_F(Elementwise, TiesShareOneGradient) {  // hard cases 3 and 4
  const Variable x = leaf({1, 6}, {2, 7, 7, -kInf, -kInf, -kInf});
  EXPECT_TRUE(has_gradient(maxout(x, 3), x, {0, 1, 0, 1, 0, 0}));
  EXPECT_TRUE(has_gradient(clip(x, 7, 7), x, {0, 1, 1, 0, 0, 0}));
  EXPECT_TRUE(holds(maxout(constant({1, 4}, {1, kNan, kNan, 1}), 2), {kNan, kNan}));
}

TEST_F(Elementwise, WorksInsideAFormula) {
  const auto formula = [](const auto& x) {
    return gelu(lgamma(x)) + clip(erfinv(x), 0, 0.5) * relu6(ceil(x)) - selu(-x) + elu(-x);
  };
  const Variable x = leaf({0.25, 0.75});
  const Variable y = fuse("mixed", formula)(x);
  EXPECT_TRUE(matches(y, formula(x), 1e-6));
  EXPECT_TRUE(matches(slope(y, x), slope(formula(x), x), 1e-6));
}

TEST_F(Elementwise, GluGatesTheFirstHalfByTheSecond) {
  EXPECT_TRUE(holds(glu(constant({2, 2}, {4, 6, 0, kInf}), 0), {2, 6}));
}

TEST_F(Elementwise, RreluDrawsUniformSlopesInTrainingOnly) {
  seed(3);
  const Variable x = variable(full({20000}, -1.0));
  const Variable y = rrelu(x, {.l = 0.2, .u = 0.6});
  EXPECT_TRUE(same_bits(slope(y, x), -y));
  EXPECT_TRUE(holds(stack({mean(y), standard_deviation(y), min(y), max(y)}),
                    {-0.4, 0.4 / std::sqrt(12), -0.6, -0.2}, 0, 0.003));
  const auto scope = using_config(&Config::train, false);
  EXPECT_TRUE(holds(rrelu(constant({-48, 2})), {-11, 2}, 1e-6));
}

TEST_F(Elementwise, RefusesBadArguments) {
  const Variable x = variable(ones({2, 3}));
  const Array integers = ones({2, 2}, int32);
  EXPECT_REFUSED(clip(x, 2, 1), ValueError, "clip", "2", "1");
  EXPECT_REFUSED(clip(x, kNan, 1), ValueError, "clip", "nan");
  EXPECT_REFUSED(clip(x, {}, {}), ValueError, "clip");
  EXPECT_REFUSED(polygamma(-1, x), ValueError, "polygamma", "-1");
  EXPECT_REFUSED(polygamma(1.5, x), ValueError, "polygamma", "1.5");
  EXPECT_REFUSED(polygamma(x, x), DtypeError, "polygamma", "float32");
  EXPECT_REFUSED(zeta(x, x), ValueError, "zeta");
  EXPECT_REFUSED(bias(x, ones({2})), ShapeError, "bias", "(2,)", "(2, 3)");
  EXPECT_REFUSED(scale(x, ones({3, 1})), ShapeError, "scale", "(3, 1)");
  EXPECT_REFUSED(scale(x, x, 2), AxisError, "scale", "2");
  EXPECT_REFUSED(prelu(x, x), ShapeError, "prelu");
  EXPECT_REFUSED(clipped_relu(x, 0), ValueError, "clipped_relu");
  EXPECT_REFUSED(rrelu(x, {.l = 0.5}), ValueError, "rrelu", "0.5");
  EXPECT_REFUSED(rrelu(x, {.r = ones({3})}), ShapeError, "rrelu", "(3,)");
  EXPECT_REFUSED(crelu(x, 2), AxisError, "crelu");
  EXPECT_REFUSED(glu(x), ShapeError, "glu", "(2, 3)");
  EXPECT_REFUSED(maxout(x, 0), ValueError, "maxout");
  EXPECT_REFUSED(maxout(x, 2), ShapeError, "maxout", "(2, 3)");
  EXPECT_REFUSED(batch_l2_norm_squared(x[0]), ShapeError, "batch_l2_norm_squared", "(3,)");
  EXPECT_REFUSED(variance(x, {0, 0}), AxisError, "variance");
  EXPECT_REFUSED(variance(integers), DtypeError, "variance", "int32");
  EXPECT_REFUSED(gelu(integers), DtypeError, "gelu", "int32");
}

TEST(Variance, AgreesWithNumPy) {
  const Array x = constant({2, 3}, {1, 2, 6, 4, 4, 1});
  EXPECT_TRUE(holds(variance(x), {10. / 3}, 1e-6));
  EXPECT_TRUE(matches(variance(x, 1, {.ddof = 1, .keepdims = true}), {{2, 1}, Values{7, 3}}));
  EXPECT_TRUE(holds(standard_deviation(x, 0), {1.5, 1, 2.5}));
  EXPECT_TRUE(holds(variance(x, 0, {.ddof = 2}), Values(3, kNan)));
  EXPECT_TRUE(holds(standard_deviation(zeros({0}, float64)), {kNan}));
}

TEST(Variance, NeitherCancelsNorOverflows) {  // hard cases 6 to 9
  EXPECT_TRUE(holds(variance(constant({16777214, 16777215})), {0.25}));
  EXPECT_TRUE(holds(variance(broadcast_to(constant({-3, 3}, float16), {15000, 2})), {9}));
  EXPECT_TRUE(holds(batch_l2_norm_squared(full({1, 4096}, 0x1p-13, float16)), {0x1p-14}));
  for (const auto& [dtype, huge] : {std::pair{float32, 0x1p100}, {float64, 0x1p1000}}) {
    const Variable x = leaf({3, 2}, {-huge, huge, 1 / huge, -1 / huge, 5, 5}, dtype);
    EXPECT_TRUE(holds(standard_deviation(x, 1), {huge, 1 / huge, 0}));
    EXPECT_TRUE(has_gradient(standard_deviation(x, 1), x, {-0.5, 0.5, 0.5, -0.5, 0, 0}));
  }
}

}  // namespace
}  // namespace catena::test
