#include "distributed/world.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "array/internal.h"
#include "catena/array/index.h"
#include "core/module.h"

namespace catena::distributed {
namespace {

/// MPI counts in `int`.
constexpr std::int64_t kLargestMessage = std::int64_t{1} << 30;
/// A reduction goes in rounds of this size, which stay in the cache.
constexpr std::int64_t kBytesInRound = std::int64_t{4} << 20;
constexpr int kCallLength = 128;

std::size_t index_of(Lane lane) { return static_cast<std::size_t>(lane); }

bool is_launched() {
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing here sets a variable
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr;
  // NOLINTEND(concurrency-mt-unsafe)
}

Transport& open_transport() {
  const auto [exported, path, failure] = load_module("libcatena_mpi.so", true);
  const auto* module = static_cast<const TransportModule*>(exported);
  if (module == nullptr) {
    fail<DistributedError>("Communicator",
                           "the MPI module is missing ({}); it is built where CMake finds Open MPI",
                           failure);
  }
  if (module->version != version()) {
    fail<DistributedError>("Communicator",
                           "the MPI module {} is of version {}, but the library of {}", path,
                           module->version, version());
  }
  Transport* transport = module->open();
  if (transport == nullptr) {
    fail<DistributedError>("Communicator", "MPI does not offer MPI_THREAD_MULTIPLE");
  }
  return *transport;
}

/// The parts of a buffer, one after another.
struct Cuts {
  explicit Cuts(std::vector<int> given) : sizes(std::move(given)), offsets(sizes.size()) {
    std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
  }
  Parts of(void* data) const { return {static_cast<std::byte*>(data), sizes, offsets}; }

  std::vector<int> sizes;
  std::vector<int> offsets;
};

/// Joins the rows in the order of the ranks, so that no element's bits depend on its place. The
/// result is also the row of this rank, and the first row of the others is overwritten.
void fold_rows(const Array& others, int rank, primitive::Fold fold, const Array& result) {
  const Program& step =
      fold == primitive::Fold::sum   ? program_of([](Expr a, Expr b) { return a + b; })
      : fold == primitive::Fold::max ? program_of([](Expr a, Expr b) { return maximum(a, b); })
                                     : program_of([](Expr a, Expr b) { return minimum(a, b); });
  const std::int64_t last = others.shape()[0];
  const auto row_of = [&](std::int64_t row) {
    return row == rank ? result : others[row < rank ? row : row - 1];
  };
  const Dtype wide = compute_dtype(result.dtype());
  const Array total =
      last < 2 || wide == result.dtype() ? others[0] : allocate(result.shape(), wide, Device());
  for (std::int64_t row = 1; row <= last; ++row) {
    launch(primitive::Map{&step}, {row == 1 ? row_of(0) : total, row_of(row)},
           {row == last ? result : total});
  }
}

}  // namespace

World& World::get() {
  static auto* const world = new World;
  return *world;
}

World::World() {
  if (!is_launched()) return;
  transport_ = &open_transport();
  farewells_.resize(size());
  static const pid_t process = getpid();
  // After a failure `mpirun` ends the other ranks, for which finalizing would wait.
  on_exit(
      [](int status, void* world) {
        if (status == 0 && getpid() == process) static_cast<World*>(world)->leave();
      },
      this);
}

void World::leave() {
  if (!transport_->is_open()) return;
  is_broken_ = false;
  const Array counts = allocate({2}, int64, Device());
  std::ranges::copy(begun_, counts.mutable_data<std::int64_t>());
  for (int other = 0; other < size(); ++other) {
    if (other != rank()) post(counts, other, Tag::farewell);
  }
  await(Lane::program, [&] { return has_sent_all(); });
  transport_->finalize();
}

void World::require_rank(const char* function, int number) const {
  if (number < 0 || number >= size()) {
    fail<ValueError>(function, "there is no rank {} among {}", number, size());
  }
}

void World::require_unbroken() const {
  if (is_broken_) fail<DistributedError>("Communicator", "it cannot be used once a rank has ended");
}

void World::await(Lane lane, const std::function<bool()>& is_done) {
  require_unbroken();
  try {
    for (std::int64_t polls = 0; !is_done();) {
      if (lane == Lane::gradients && !are_gradients_awaited_) {
        // The backward pass needs the processor more, and each waking interrupts it.
        usleep(500);
      } else {
        ++polls < 2000 ? sched_yield() : usleep(100);
      }
    }
  } catch (...) {
    is_broken_ = true;
    throw;
  }
}

void World::finish(Lane lane, const Pending& request) {
  await(lane, [&] { return request->is_done(); });
}

std::optional<World::Counts> World::farewell_of(int number) {
  const std::scoped_lock lock(farewells_mutex_);
  for (int source = 0; (source = transport_->probe(-1, Tag::farewell)) >= 0;) {
    Counts& counts = farewells_[source].emplace();
    const Pending request = transport_->receive(reinterpret_cast<std::byte*>(&counts),
                                                sizeof counts, source, Tag::farewell);
    while (!request->is_done()) sched_yield();
  }
  return farewells_[number];
}

void World::meet(Lane lane, const std::string& call) {
  if (size() == 1) return;
  const std::int64_t number = ++begun_[index_of(lane)];
  // MPI keeps them if a rank never comes.
  struct Meeting {
    Cuts cuts;
    std::vector<std::array<char, kCallLength>> calls;
  };
  static auto* const meetings =
      new std::array<Meeting, 2>{Meeting{Cuts(std::vector(size(), kCallLength)), {}},
                                 Meeting{Cuts(std::vector(size(), kCallLength)), {}}};
  auto& [cuts, calls] = (*meetings)[index_of(lane)];
  require_unbroken();
  calls.assign(size(), {});
  call.copy(calls[rank()].data(), kCallLength - 1);
  const Pending request = transport_->allgather(lane, cuts.of(calls.data()));
  int other = 0;
  await(lane, [&] {
    other = (other + 1) % size();
    const std::optional<Counts> last = farewell_of(other);
    if (last && (*last)[index_of(lane)] < number) {
      fail<DistributedError>(call, "rank {} has ended without this call", other);
    }
    return request->is_done();
  });
  for (other = 0; other < size(); ++other) {
    if (calls[other] == calls[rank()]) continue;
    fail<DistributedError>(call, "rank {} is in this call, but rank {} in: {}", rank(), other,
                           calls[other].data());
  }
}

std::vector<std::string> World::share(const std::string& own) {
  if (size() == 1) return {own};
  std::vector<std::int64_t> lengths(size(), std::ssize(own));
  const Cuts words(std::vector<int>(size(), sizeof lengths[0]));
  finish(Lane::program, transport_->allgather(Lane::program, words.of(lengths.data())));
  const std::int64_t total = std::reduce(lengths.begin(), lengths.end());
  if (total > kLargestMessage) {
    fail<ValueError>("allgather", "the ranks' {} bytes are over the limit of 1 GiB", total);
  }
  const Cuts cuts({lengths.begin(), lengths.end()});
  std::string all(total, ' ');
  own.copy(all.data() + cuts.offsets[rank()], own.size());
  finish(Lane::program, transport_->allgather(Lane::program, cuts.of(all.data())));
  std::vector<std::string> each(size());
  for (int other = 0; other < size(); ++other)
    each[other] = all.substr(cuts.offsets[other], cuts.sizes[other]);
  return each;
}

void World::broadcast(std::byte* data, std::int64_t bytes, int root) {
  for (std::int64_t done = 0; size() > 1 && done < bytes; done += kLargestMessage) {
    const int count = static_cast<int>(std::min(kLargestMessage, bytes - done));
    finish(Lane::program, transport_->broadcast(data + done, count, root));
  }
}

// Each rank joins one part and hands it out. MPI's own reduction has no half types, and its order
// of additions depends on where an element lies in its bucket.
void World::allreduce(Lane lane, const Array& values, primitive::Fold fold) {
  const std::int64_t width = item_size(values.dtype());
  const std::int64_t in_round = kBytesInRound / width;
  for (std::int64_t done = 0; size() > 1 && done < values.size(); done += in_round) {
    const std::int64_t count = std::min(in_round, values.size() - done);
    std::vector<int> sizes(size());
    for (int other = 0; other < size(); ++other) {
      sizes[other] =
          static_cast<int>((count * (other + 1) / size() - count * other / size()) * width);
    }
    const Cuts parts(sizes);
    const std::int64_t own = sizes[rank()] / width;
    // A rank sends nothing to itself.
    Cuts sent = parts;
    sent.sizes[rank()] = 0;
    std::ranges::fill(sizes, parts.sizes[rank()]);
    sizes[rank()] = 0;
    const Cuts received(sizes);
    const Array rows = allocate({size() - 1, own}, values.dtype(), Device());
    std::byte* round = view_of(values).data + done * width;
    finish(lane, transport_->alltoall(lane, sent.of(round), received.of(view_of(rows).data)));
    fold_rows(rows, rank(), fold,
              restride(values, {own}, {1}, done + parts.offsets[rank()] / width));
    finish(lane, transport_->allgather(lane, parts.of(round)));
  }
}

bool World::has_sent_all() {
  posted_.remove_if([](Posted& each) { return each.request->is_done(); });
  return std::ranges::all_of(
      posted_, [&](const Posted& each) { return farewell_of(each.destination).has_value(); });
}

void World::post(const Array& bytes, int destination, int tag) {
  has_sent_all();
  const std::int64_t total = bytes.size() * item_size(bytes.dtype());
  for (std::int64_t done = 0; done < total; done += kLargestMessage) {
    const int count = static_cast<int>(std::min(kLargestMessage, total - done));
    posted_.push_back({bytes, destination,
                       transport_->send(view_of(bytes).data + done, count, destination, tag)});
  }
}

void World::fetch(std::byte* data, std::int64_t bytes, int source, int tag) {
  for (std::int64_t done = 0; done < bytes; done += kLargestMessage) {
    await_message({&source, 1}, tag);
    const int count = static_cast<int>(std::min(kLargestMessage, bytes - done));
    finish(Lane::program, transport_->receive(data + done, count, source, tag));
  }
}

int World::await_message(std::span<const int> sources, int tag) {
  int found = -1;
  await(Lane::program, [&] {
    return std::ranges::any_of(sources, [&](int source) {
      // A rank's farewell follows all its messages.
      const bool has_ended = farewell_of(source).has_value();
      found = transport_->probe(source, tag);
      if (found < 0 && has_ended) {
        fail<DistributedError>("recv", "rank {} has ended, and rank {} waits for it", source,
                               rank());
      }
      return found >= 0;
    });
  });
  return found;
}

Device World::use_gpus() {
  meet(Lane::program, "use_gpus");
  if (gpu_) return *gpu_;
  const int count = cuda_device_count();
  const Device device(Device::Kind::cuda, local_rank() % std::max(count, 1));
  Accelerator& own = accelerator_for(device);
  // NCCL refuses two ranks on one GPU.
  const std::vector<std::string> crowded = share(local_rank() >= count ? "yes" : "");
  const bool has_own = std::ranges::all_of(crowded, &std::string::empty);
  for (std::size_t lane = 0; transport_ != nullptr && has_own && lane < groups_.size(); ++lane) {
    groups_[lane] =
        own.join_group(share(rank() == 0 ? own.new_group_key() : "")[0], rank(), size());
  }
  return gpu_.emplace(device);
}

Device World::arrival_device() const { return gpu_.value_or(config().device); }

DeviceGroup* World::group_for(Lane lane, Device device) const {
  return device == gpu_ ? groups_[index_of(lane)].get() : nullptr;
}

}  // namespace catena::distributed
