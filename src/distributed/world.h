#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "catena/array/array.h"
#include "distributed/transport.h"
#include "kernels/accelerator.h"

namespace catena::distributed {

/// Of messages. A user's tag t has `first_free + 2 t` for values, and the next for gradients.
enum Tag : std::uint8_t { farewell, downpour, rooted, rooted_gradient, first_free };

/// The processes of the job, as bytes travel between them. No wait outlasts the rank that it is
/// for: one that fails takes the job with it, and one that ends well tells the others.
class World {
 public:
  /// While it lasts the program waits for the gradients, so that they may have the processor.
  class Haste {
   public:
    explicit Haste(World& world) : is_set_(world.are_gradients_awaited_) { is_set_ = true; }
    Haste(const Haste&) = delete;
    Haste& operator=(const Haste&) = delete;
    ~Haste() { is_set_ = false; }

   private:
    std::atomic<bool>& is_set_;
  };

  static World& get();

  int rank() const { return transport_ != nullptr ? transport_->rank() : 0; }
  int size() const { return transport_ != nullptr ? transport_->size() : 1; }
  int local_rank() const { return transport_ != nullptr ? transport_->local_rank() : 0; }
  /// Throws ValueError for a number that is no rank.
  void require_rank(const char* function, int number) const;

  /// Begins each collective. It waits for all ranks, and throws unless they describe the same call.
  void meet(Lane lane, const std::string& call);
  // These go on with the collective that `meet` has begun.
  std::vector<std::string> share(const std::string& own);
  void broadcast(std::byte* data, std::int64_t bytes, int root);
  /// In place, on a contiguous array on the CPU.
  void allreduce(Lane lane, const Array& values, primitive::Fold fold);

  /// Sends a contiguous array on the CPU, which it keeps until that is done.
  void post(const Array& bytes, int destination, int tag);
  void fetch(std::byte* data, std::int64_t bytes, int source, int tag);
  /// Waits until one of these ranks has sent such a message, and returns the first that has.
  int await_message(std::span<const int> sources, int tag);

  Device use_gpus();
  /// Where an array arrives that was on a GPU.
  Device arrival_device() const;
  /// Null unless NCCL serves this device.
  DeviceGroup* group_for(Lane lane, Device device) const;

 private:
  /// How many collectives a rank has begun in each lane.
  using Counts = std::array<std::int64_t, 2>;
  struct Posted {
    Array bytes;
    int destination;
    Pending request;
  };

  World();
  void require_unbroken() const;
  void await(Lane lane, const std::function<bool()>& is_done);
  void finish(Lane lane, const Pending& request);
  /// What a rank that has ended said last.
  std::optional<Counts> farewell_of(int number);
  bool has_sent_all();
  void leave();

  Transport* transport_ = nullptr;
  std::array<std::atomic<std::int64_t>, 2> begun_{};
  std::mutex farewells_mutex_;
  std::vector<std::optional<Counts>> farewells_;
  std::list<Posted> posted_;
  std::optional<Device> gpu_;
  std::array<std::unique_ptr<DeviceGroup>, 2> groups_;
  std::atomic<bool> are_gradients_awaited_ = false;
  /// A collective that was given up is still under way in MPI.
  std::atomic<bool> is_broken_ = false;
};

}  // namespace catena::distributed
