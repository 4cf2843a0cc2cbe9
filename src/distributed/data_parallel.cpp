#include "catena/distributed/data_parallel.h"

#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "distributed/gradient_mean.h"
#include "distributed/replicas.h"
#include "distributed/world.h"
#include "optimizers/host_numbers.h"
#include "optimizers/partners.h"
#include "training/evaluation.h"
#include "training/team.h"

namespace catena::distributed {
namespace {

std::vector<std::string> share_for(const char* purpose, const std::string& own) {
  World::get().meet(Lane::program, purpose);
  return World::get().share(own);
}

class AllRanks final : public Partners {
 public:
  explicit AllRanks(const DataParallelOptions& options) : mean_(options) {}

  int rank() const override { return World::get().rank(); }
  int size() const override { return World::get().size(); }
  std::vector<std::string> share(const char* purpose, const std::string& own) const override {
    return share_for(purpose, own);
  }

  void go_backward(std::span<const Parameter> params, const Variable& loss) override {
    mean_.go_backward({params.begin(), params.end()}, loss, {.release_graph = true});
  }
  void average(std::span<const Parameter> params) override {
    mean_.average({params.begin(), params.end()});
  }

 private:
  GradientMean mean_;
};

}  // namespace

void data_parallel(Optimizer& optimizer, const Communicator& /*comm*/,
                   const DataParallelOptions& options) {
  refuse_in_step("data_parallel", "a replay would not set it up");
  auto partners = std::make_shared<AllRanks>(options);
  make_replicas("data_parallel", optimizer);
  OptimizerAccess::set_partners(optimizer, std::move(partners));
}

Variable weigh(const Communicator& comm, const Variable& loss, std::int64_t examples) {
  const Composite name("weigh");
  if (examples < 0) fail<ValueError>("weigh", "the count of examples is {}", examples);
  const Array own = full({}, examples, float64, loss.device());
  const Array factor = own * comm.size() / maximum(comm.allreduce(own), 1);
  // The mean of no examples may be NaN, and its graph must still take part.
  return examples > 0 ? loss * factor : where(zeros({}, bool_, loss.device()), loss, 0);
}

Dataset shard(const Dataset& dataset, const Communicator& comm, const ShardOptions& options) {
  const std::int64_t total = dataset.size();
  World::get().meet(Lane::program, fmt::format("shard of {} examples", total));
  if (!options.equal_sizes && total < comm.size()) {
    fail<ValueError>("shard", "{} examples are too few for {} ranks", total, comm.size());
  }
  const std::int64_t end =
      options.equal_sizes ? (total + comm.size() - 1) / comm.size() * comm.size() : total;
  std::vector<std::int64_t> indices;
  for (std::int64_t index = comm.rank(); index < end; index += comm.size())
    indices.push_back(index % total);
  return SubDataset(dataset, std::move(indices));
}

MultiNodeEvaluator::MultiNodeEvaluator(const Communicator& /*comm*/, Iterator& batches,
                                       BatchFunction function, EvaluatorOptions options)
    : own_(batches, std::move(function), std::move(options)) {}

Observation MultiNodeEvaluator::evaluate() const {
  return joint_means(share_for("evaluate", sums_as_text(EvaluatorAccess::summarize(own_))));
}

void MultiNodeEvaluator::operator()(Progress& progress) const {
  EvaluatorAccess::report(own_, evaluate(), progress);
}

}  // namespace catena::distributed
