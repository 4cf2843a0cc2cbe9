#pragma once

#include "catena/autograd/variable.h"
#include "catena/distributed/communicator.h"

// The communicator's calls with gradients, for a model that is spread over the ranks. The gradients
// are those of the sum of all ranks' losses. Each rank must call `backward` from a variable that
// depends on everything these gave it, or its partners wait: see `join`. Only `allreduce` has
// higher orders, and works with `grad` and `static_graph`.
namespace catena::distributed {

/// The sum over the ranks.
Variable allreduce(const Communicator& comm, const Variable& x);
/// The root's variable. The others' is not read.
Variable broadcast(const Communicator& comm, const Variable& x, int root = 0);
/// The variable of each rank.
Variables allgather(const Communicator& comm, const Variable& x);
/// The same on the root. Any other rank gets one token, as from `send`.
Variables gather(const Communicator& comm, const Variable& x, int root = 0);
/// Item `rank()` of the root's list. The others' is not read.
Variable scatter(const Communicator& comm, const Variables& xs, int root = 0);

/// Returns a token: a 0 without axes, whose backward pass receives the gradient of x.
Variable send(const Communicator& comm, const Variable& x, int destination, int tag = 0);
/// What `send` was given. Its backward pass sends the gradient back, if the sender wants one.
Variable recv(const Communicator& comm, int source, int tag = 0);

/// The value of x, whose backward pass also goes through the others, with gradients of zeros.
Variable join(const Variable& x, const Variables& others);

}  // namespace catena::distributed
