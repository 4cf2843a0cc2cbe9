#include "catena/distributed/functions.h"

#include <algorithm>

#include "autograd/basic_functions.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "distributed/transfers.h"
#include "optimizers/host_numbers.h"

namespace catena::distributed {
namespace {

/// A leaf that stands for the graphs of the other ranks. A pass runs only nodes that lead to a
/// leaf.
const Variable& other_ranks() {
  static const Variable& leaf = *new Variable(variable(zeros({}, float32, Device())));
  return leaf;
}

bool wants_gradient(const Variable& x) { return x.requires_grad() && config().enable_backprop; }

void require_first_order(const char* function, const Backward& pass) {
  if (pass.creates_graph()) fail<GraphError>(function, "it has gradients of the first order only");
}

/// The same values. The backward pass of any goes through all.
Variables tied(const Variables& xs) {
  std::vector<const Variable*> inputs{&other_ranks()};
  Variables ys;
  Arrays blanks;
  for (const Variable& x : xs) {
    inputs.push_back(&x);
    ys.push_back(x.detach());
  }
  if (std::ranges::none_of(xs, wants_gradient)) return ys;
  for (const Variable& x : xs) {
    blanks.push_back(broadcast_view(zeros({}, x.dtype(), x.device()), x.shape()).array());
  }
  record_all("join", inputs, ys, {}, [blanks](Backward& pass) {
    for (std::size_t index = 0; index < blanks.size(); ++index) {
      if (!pass.needs(index + 1)) continue;
      pass.add(index + 1, pass.grad(index).defined() ? pass.take_grad(index) : blanks[index]);
    }
  });
  return ys;
}

Variable send_variable(const Variable& x, int destination, int tag) {
  const FunctionScope scope("send");
  send_parcel({x.array(), wants_gradient(x)}, destination, tag);
  // With the other ranks among its inputs it runs even if x's own leaves are gone.
  const Variable* others = wants_gradient(x) ? &other_ranks() : nullptr;
  const Dtype dtype = is_floating(x.dtype()) ? x.dtype() : config().dtype;
  return record("send", {&x, others}, zeros({}, dtype, x.device()), {},
                [destination, tag, device = x.device()](Backward& pass) {
                  require_first_order("send", pass);
                  const Array gradient = receive_parcel(destination, tag + 1).array;
                  if (pass.needs(0)) pass.add(0, gradient.to(device));
                });
}

Variable receive_variable(int source, int tag) {
  const FunctionScope scope("recv");
  const auto [array, is_wanted] = receive_parcel(source, tag);
  if (!is_wanted) return array;
  return record("recv", {&other_ranks()}, array, {}, [source, tag](Backward& pass) {
    require_first_order("recv", pass);
    send_parcel({pass.grad().array()}, source, tag + 1);
  });
}

void meet_at_root(const char* function, int root) {
  refuse_in_step(function, "only `allreduce` can be replayed");
  World::get().require_rank(function, root);
  World::get().meet(Lane::program, fmt::format("{} with the root {}", function, root));
}

}  // namespace

Variable allreduce(const Communicator& comm, const Variable& x) {
  const FunctionScope scope("allreduce");
  const Variable* others = wants_gradient(x) ? &other_ranks() : nullptr;
  return record("allreduce", {&x, others}, comm.allreduce(x.array()), {}, [comm](Backward& pass) {
    Variable total = allreduce(comm, pass.grad());
    if (pass.needs(0)) pass.add(0, std::move(total));
  });
}

Variable broadcast(const Communicator& comm, const Variable& x, int root) {
  const FunctionScope scope("broadcast");
  const bool is_root = comm.rank() == root;
  const auto [array, is_wanted] = broadcast_parcel({x.array(), wants_gradient(x)}, root);
  if (!is_wanted) return array;
  return record("broadcast", {is_root ? &x : nullptr, &other_ranks()}, array, {},
                [comm](Backward& pass) {
                  require_first_order("broadcast", pass);
                  const Array total = comm.allreduce(pass.grad().array());
                  if (pass.needs(0)) pass.add(0, total);
                });
}

Variables allgather(const Communicator& comm, const Variable& x) {
  Variables all(comm.size());
  for (int root = 0; root < comm.size(); ++root) all[root] = broadcast(comm, x, root);
  return tied(all);
}

Variables gather(const Communicator& comm, const Variable& x, int root) {
  meet_at_root("gather", root);
  if (comm.rank() != root) return {send_variable(x, root, Tag::rooted)};
  Variables all(comm.size());
  for (int source = 0; source < comm.size(); ++source) {
    all[source] = source == root ? x : receive_variable(source, Tag::rooted);
  }
  return tied(all);
}

Variable scatter(const Communicator& comm, const Variables& xs, int root) {
  if (comm.rank() == root && std::ssize(xs) != comm.size()) {
    fail<ValueError>("scatter", "got {} arrays for {} ranks", xs.size(), comm.size());
  }
  meet_at_root("scatter", root);
  if (comm.rank() != root) return receive_variable(root, Tag::rooted);
  Variables tokens;
  for (int destination = 0; destination < comm.size(); ++destination) {
    if (destination != root)
      tokens.push_back(send_variable(xs[destination], destination, Tag::rooted));
  }
  return join(xs[root], tokens);
}

Variable send(const Communicator& /*comm*/, const Variable& x, int destination, int tag) {
  return send_variable(x, destination, checked_tag("send", destination, tag));
}

Variable recv(const Communicator& /*comm*/, int source, int tag) {
  return receive_variable(source, checked_tag("recv", source, tag));
}

Variable join(const Variable& x, const Variables& others) {
  Variables all{x};
  all.insert(all.end(), others.begin(), others.end());
  return tied(all)[0];
}

}  // namespace catena::distributed
