#pragma once

#include <set>

#include "catena/functions/convolution.h"
#include "support/functions.h"
#include "support/work.h"

namespace catena::test {

class ConvolutionKinds final : public Observer {
 public:
  std::set<primitive::ConvolutionKind> seen;

 private:
  void observe(const Launch& work) override {
    if (const auto* how = std::get_if<primitive::Convolution>(&work.primitive))
      seen.insert(how->kind);
  }
};

struct LibraryConvolution {
  const char* name;
  Shape x, w;
  SizeN stride, pad;
  std::int64_t groups = 1;
  bool is_transposed = false;

  /// y, and the gradients.
  Variables results() const {
    const Shape biases{is_transposed ? w[1] * groups : w[0]};
    const Variables in = leaves_of({spread(x, -1, 1, float32), spread(w, -1, 1, float32, 1),
                                    spread(biases, -1, 1, float32, 2)});
    const Variable y = is_transposed
                           ? deconvolution_nd(in[0], in[1], in[2], {stride, pad, {}, 1, groups})
                           : convolution_nd(in[0], in[1], in[2], {stride, pad, false, 1, groups});
    Variables all = weighted_gradients({y}, in, false);
    all.push_back(y);
    return all;
  }
};

/// Each kind must reach the library of the default device, forward and backward, if there is one.
/// It must agree with its composition.
inline void expect_library_convolutions(bool has_library) {
  const std::vector<LibraryConvolution> cases{
      {"grouped", {2, 32, 6, 5}, {32, 16, 3, 2}, 1, 1, 2},
      {"depthwise", {2, 32, 12, 11}, {32, 1, 3, 3}, 1, 1, 32},
      {"long depthwise 1-D", {2, 19, 40}, {19, 1, 31}, 2, 15, 19},
      {"depthwise 3-D", {2, 8, 3, 4, 3}, {8, 1, 2, 3, 2}, 1, 1, 8},
      {"transposed", {2, 16, 4, 5}, {16, 16, 4, 3}, 2, 1, 1, true},
      {"1-D", {2, 16, 81}, {16, 16, 3}, 2, 1},
      {"3-D", {1, 16, 4, 6, 5}, {16, 16, 2, 3, 1}, {1, 2, 1}, {1, 1, 0}},
      {"transposed 3-D", {1, 16, 3, 4, 3}, {16, 16, 2, 1, 3}, {2, 1, 1}, {0, 0, 1}, 1, true}};
  for (const LibraryConvolution& each : cases) {
    SCOPED_TRACE(each.name);
    ConvolutionKinds kinds;
    const Variables got = each.results();
    EXPECT_TRUE(kinds.seen.size() == 3 || !has_library);
    const auto composed = using_config(&Config::fast_paths, false);
    const Variables want = each.results();
    for (std::size_t i = 0; i < want.size(); ++i)
      EXPECT_TRUE(matches(got[i], want[i], 1e-4, 1e-4)) << "result " << i;
  }
}

}  // namespace catena::test
