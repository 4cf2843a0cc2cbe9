#include "distributed/replicas.h"

#include <sstream>

#include "autograd/node.h"
#include "catena/array/random.h"
#include "data/shuffle.h"
#include "distributed/transfers.h"
#include "links/members.h"
#include "links/values.h"
#include "optimizers/saved_state.h"

namespace catena::distributed {
namespace {

void take_from_first_rank(const Array& value) {
  value.assign(broadcast_parcel({value}, 0).array.to(value.device()));
}

void replicate_later(const std::string& name, const Parameter& param) {
  std::function<void()>& pending = LinkAccess::after_initialize(param);
  // A Parameter would own itself. Its cell outlives this function, which it owns.
  pending = [name, cell = VariableAccess::cell(param), earlier = pending] {
    {
      const InitializationScope once;
      const ExchangeScope outside_step;
      World::get().meet(Lane::program,
                        describe_value("giving a first value to " + name, cell->array));
      take_from_first_rank(cell->array);
    }
    if (earlier) earlier();
  };
}

}  // namespace

std::string describe_value(const std::string& name, const Array& value) {
  if (!value.defined()) return name + " without a shape";
  return fmt::format("{} of {} {}", name, to_string(value.dtype()), to_string(value.shape()));
}

void require_same_model(const char* function, const std::vector<std::string>& lines) {
  std::string own;
  for (const std::string& line : lines) own += line + '\n';
  World& world = World::get();
  world.meet(Lane::program, fmt::format("{}, comparing the models", function));
  const std::vector<std::string> all = world.share(own);
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank] == all[0]) continue;
    std::istringstream first(all[0]);
    std::istringstream other(all[rank]);
    std::string expected;
    std::string found;
    while (expected == found) {
      if (!std::getline(first, expected)) expected = "nothing more";
      if (!std::getline(other, found)) found = "nothing more";
    }
    fail<DistributedError>(function,
                           "the ranks' models differ: rank 0 has {}, where rank {} has {}",
                           expected, rank, found);
  }
}

void make_replicas(const char* function, const Optimizer& optimizer) {
  const FunctionScope scope(function);
  const std::vector<LinkValue> values = values_of(SavedState::target(optimizer));
  std::vector<std::string> lines;
  lines.reserve(values.size());
  for (const LinkValue& value : values) {
    lines.push_back(describe_value(value.name(), value.array()));
  }
  require_same_model(function, lines);
  for (const LinkValue& value : values) {
    if (value.array().defined()) {
      take_from_first_rank(value.array());
    } else if (value.parameter() != nullptr) {
      replicate_later(value.name(), *value.parameter());
    }
  }
  // Rank 0 keeps its stream, and so draws what a single process would.
  if (const int rank = World::get().rank(); rank != 0) {
    seed(data::derive_seed(randint({}, 0, INT64_MAX, int64, Device()).item<std::int64_t>(), rank));
  }
}

}  // namespace catena::distributed
