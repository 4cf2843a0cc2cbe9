#pragma once

#include <unordered_map>
#include <vector>

#include "autograd/leaf_listener.h"
#include "catena/distributed/data_parallel.h"

namespace catena::distributed {

/// Replaces the gradients of a model's parameters by their means over the ranks, in buckets. Every
/// rank gives the same parameters in the same order.
class GradientMean final : LeafListener {
 public:
  /// Throws ValueError for options out of range.
  explicit GradientMean(const DataParallelOptions& options);

  /// Starts each bucket during the backward pass. The parameters must have no gradients yet.
  void go_backward(const Variables& params, const Variable& loss, const BackwardOptions& options);
  void average(const Variables& params);

 private:
  struct Member {
    Variable param;
    Shape shape;
    Dtype dtype;
    Device device;
    /// The order of its elements in a bucket, which is that of rank 0's parameter.
    Strides strides = {};
    /// During an update, once it is known.
    Array flat_gradient = {};
  };
  using Bucket = std::vector<std::size_t>;

  void expect(std::span<const Cell* const> leaves) override;
  void take(const Cell& leaf, const Variable& gradient) override;

  void begin(const Variables& params);
  /// Agrees with the other ranks on the buckets. They follow the order of rank 0's first pass.
  void arrange(std::span<const Cell* const> leaves);
  void accept(Member& member, const Array& gradient);
  void start_complete_buckets();
  void end();

  DataParallelOptions options_;
  std::vector<Member> members_;
  std::unordered_map<const Cell*, std::size_t> positions_;
  std::vector<Bucket> buckets_;
  bool is_arranged_ = false;
  std::size_t started_ = 0;
  std::vector<bool> has_come_;
};

}  // namespace catena::distributed
