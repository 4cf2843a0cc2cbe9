#include "backends/cuda/attention_graph.h"

#include <limits>
#include <utility>

namespace catena::cuda {
namespace {

class AttentionBuilder {
 public:
  AttentionBuilder(const primitive::Attention& how, std::span<const View> operands)
      : how_(how), has_bias_(operands.size() == (how.is_gradient ? 12 : 6)) {
    for (View view : operands) {
      // cuDNN takes the keys transposed, and for the gradient the values too.
      if (given_.size() == 1 || (given_.size() == 2 && how.is_gradient)) {
        std::swap(view.shape[2], view.shape[3]);
        std::swap(view.strides[2], view.strides[3]);
      }
      given_.push_back(graph.operand(view));
    }
    rows_ = scores_ = given_[0].shape;
    scores_[3] = given_[1].shape[3];
    rows_[3] = 1;
  }

  void add_forward() {
    const Tensor& y = given_[given_.size() - 2];
    const Tensor scores =
        hide_future(biased_scores(3, graph.number(static_cast<float>(how_.scale))));
    const Tensor peak = graph.reduce(CUDNN_REDUCE_TENSOR_MAX, scores, graph.temporary(rows_));
    const Tensor terms = graph.pointwise(CUDNN_POINTWISE_EXP,
                                         {graph.pointwise(CUDNN_POINTWISE_SUB, {scores, peak})});
    const Tensor total = graph.reduce(CUDNN_REDUCE_TENSOR_ADD, terms, graph.temporary(rows_));
    graph.pointwise(CUDNN_POINTWISE_ADD, {peak, graph.pointwise(CUDNN_POINTWISE_LOG, {total})},
                    given_.back());
    const Tensor weights =
        graph.pointwise(CUDNN_POINTWISE_DIV, {terms, total}, graph.temporary(scores_, y.type));
    graph.matmul(weights, given_[2], y);
  }

  void add_gradient() {
    const Tensor& q = given_[0];
    const Tensor& gy = given_[4];
    const std::span results = std::span(given_).last(5);
    const Tensor scale = graph.number(static_cast<float>(how_.scale));
    const Tensor products = graph.pointwise(CUDNN_POINTWISE_MUL, {gy, given_[3]});
    const Tensor sums = graph.reduce(CUDNN_REDUCE_TENSOR_ADD, products, graph.temporary(rows_));
    // The factor stands where cuDNN expects that of dropout.
    const Tensor dots = graph.pointwise(CUDNN_POINTWISE_MUL, {sums, graph.number(1)}, results[3]);

    const Tensor logarithms =
        graph.pointwise(CUDNN_POINTWISE_SUB, {biased_scores(6, scale), given_[5]});
    const Tensor weights = graph.pointwise(CUDNN_POINTWISE_EXP, {hide_future(logarithms)});
    graph.matmul(graph.transposed(weights, q.type), gy, results[2]);

    Tensor slopes = graph.matmul(gy, given_[2], graph.temporary(scores_));
    slopes = graph.pointwise(CUDNN_POINTWISE_SUB, {slopes, dots});
    slopes = graph.pointwise(CUDNN_POINTWISE_MUL, {slopes, weights});
    slopes = graph.pointwise(CUDNN_POINTWISE_MUL, {slopes, scale});
    graph.matmul(graph.transposed(slopes, q.type), q, results[1]);
    graph.matmul(slopes, graph.transposed(given_[1], CUDNN_DATA_FLOAT), results[4]);
    graph.pointwise(CUDNN_POINTWISE_IDENTITY, {results[4]}, results[0]);
  }

  DnnGraph graph;

 private:
  using Tensor = DnnGraph::Tensor;

  Tensor biased_scores(std::size_t bias, const Tensor& scale) {
    const Tensor products = graph.matmul(given_[0], given_[1], graph.temporary(scores_));
    const Tensor scores = graph.pointwise(CUDNN_POINTWISE_MUL, {products, scale});
    return has_bias_ ? graph.pointwise(CUDNN_POINTWISE_ADD, {scores, given_[bias]}) : scores;
  }

  Tensor hide_future(const Tensor& scores) {
    if (!how_.causal) return scores;
    const std::vector places{graph.positions(scores, 2), graph.positions(scores, 3)};
    const Tensor sees = graph.pointwise(CUDNN_POINTWISE_CMP_GE, places,
                                        graph.temporary(scores_, CUDNN_DATA_BOOLEAN));
    const Tensor hidden = graph.number(-std::numeric_limits<float>::infinity());
    return graph.pointwise(CUDNN_POINTWISE_BINARY_SELECT, {scores, hidden, sees});
  }

  primitive::Attention how_;
  bool has_bias_;
  std::vector<Tensor> given_;
  Shape scores_, rows_;
};

}  // namespace

DnnGraph attention_graph(const primitive::Attention& how, std::span<const View> operands) {
  AttentionBuilder builder(how, operands);
  how.is_gradient ? builder.add_gradient() : builder.add_forward();
  return std::move(builder.graph);
}

}  // namespace catena::cuda
