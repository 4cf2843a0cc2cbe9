#include "catena/data/serial_iterator.h"

#include <algorithm>

#include "backends/cpu/one_thread.h"
#include "catena/array/random.h"
#include "catena/io/snapshot.h"
#include "core/fail.h"
#include "data/batching.h"
#include "data/examples.h"
#include "data/iteration.h"
#include "data/prefetcher.h"
#include "data/shuffle.h"

namespace catena {

/// The epochs, one after another, are an endless row of examples. A position is a place in it.
class detail::SerialBatches {
 public:
  SerialBatches(Dataset dataset, std::int64_t batch_size, SerialIteratorOptions options)
      : dataset_(std::move(dataset)), batch_size_(batch_size), options_(std::move(options)) {
    if (dataset_.size() == 0) fail<ValueError>(kName, "the data set has no examples");
    if (batch_size < 1 || (options_.repeat && batch_size > INT32_MAX)) {
      fail<ValueError>(kName, "the batch size must be from 1 to {}, not {}", INT32_MAX, batch_size);
    }
    if (options_.threads < 0 || options_.threads > kMostThreads) {
      fail<ValueError>(kName, "the threads must be from 0 to {}, not {}", kMostThreads,
                       options_.threads);
    }
    seed_ = static_cast<std::int64_t>(data::seed_or_draw(options_.seed));
    config_.device = Device();
  }

  Arrays next() {
    data::refuse_inside_step(kName);
    if (position_ == end()) return {};
    Arrays batch = options_.threads == 0 ? make_here() : take_prefetched();
    for (Array& field : batch) field = field.to(options_.device);
    return batch;
  }

  void reset() {
    position_ = 0;
    prefetcher_.reset();
  }

  double epoch_detail() const {
    return static_cast<double>(position_) / static_cast<double>(dataset_.size());
  }

  bool repeats() const { return options_.repeat; }

  void serialize(Serializer& state) {
    state.expect("examples", dataset_.size());
    state.expect("shuffle", options_.shuffle ? 1 : 0);
    state("seed", seed_);
    state.bounded("position", position_, 0, end());
    state.after_load([this] {
      prefetcher_.reset();
      ordered_epoch_ = -1;
    });
  }

 private:
  static constexpr const char* kName = "SerialIterator";
  static constexpr int kMostThreads = 1024;

  /// All that a thread needs of the iterator's changing state to make a batch.
  struct Order {
    std::uint64_t seed;
    std::int64_t position;
    std::vector<std::int64_t> indices;
  };

  std::int64_t end() const { return options_.repeat ? data::kLastPosition : dataset_.size(); }
  std::int64_t batch_size_at(std::int64_t position) const {
    return std::min(batch_size_, end() - position);
  }

  Order order_at(std::int64_t position) {
    const std::uint64_t seed_of_orders = data::derive_seed(seed_, 0);
    Order order{data::derive_seed(seed_, 1), position,
                std::vector<std::int64_t>(batch_size_at(position))};
    std::int64_t epoch = position / dataset_.size();
    std::int64_t place = position % dataset_.size();
    for (std::int64_t& index : order.indices) {
      if (options_.shuffle && epoch != ordered_epoch_) {
        shuffled_ = data::shuffled_order(dataset_.size(), data::derive_seed(seed_of_orders, epoch));
        ordered_epoch_ = epoch;
      }
      index = options_.shuffle ? shuffled_[place] : place;
      if (++place == dataset_.size()) {
        place = 0;
        ++epoch;
      }
    }
    return order;
  }

  Arrays make(const Order& order, const std::atomic<bool>& is_abandoned) const {
    const Examples& source = Examples::of(dataset_);
    if (Arrays batch = source.gather(order.indices); !batch.empty()) return batch;
    // On the caller's thread too, since the bits of a sum depend on how it is shared out.
    const auto alone = cpu::one_thread_mode();
    std::vector<Arrays> examples;
    examples.reserve(order.indices.size());
    for (const std::int64_t index : order.indices) {
      if (is_abandoned) return {};
      const ConfigScope<Config> settings(config(), config_);
      const RandomScope stream(data::derive_seed(order.seed, order.position + examples.size()));
      examples.push_back(source.get(index));
    }
    return data::stack_examples(kName, examples, order.indices, options_.padding);
  }

  Arrays make_here() {
    const Order order = order_at(position_);
    position_ += batch_size_at(position_);
    return make(order, false);
  }

  Arrays take_prefetched() {
    if (!prefetcher_) {
      prefetcher_.emplace(options_.threads);
      planned_ = position_;
    }
    while (planned_ < end() && std::cmp_less_equal(prefetcher_->pending(), 2 * options_.threads)) {
      prefetcher_->add([this, order = order_at(planned_)](const std::atomic<bool>& is_abandoned) {
        const auto alone = cpu::one_thread_mode();
        return make(order, is_abandoned);
      });
      planned_ += batch_size_at(planned_);
    }
    position_ += batch_size_at(position_);
    return prefetcher_->take();
  }

  Dataset dataset_;
  std::int64_t batch_size_;
  SerialIteratorOptions options_;
  Config config_ = config();

  std::int64_t seed_ = 0;
  /// Of the next batch to return, and of the next to give to the threads.
  std::int64_t position_ = 0;
  std::int64_t planned_ = 0;
  std::int64_t ordered_epoch_ = -1;
  std::vector<std::int64_t> shuffled_;
  /// Last, so that its threads end before what they read.
  std::optional<data::Prefetcher> prefetcher_;
};

SerialIterator::SerialIterator(const Dataset& dataset, std::int64_t batch_size,
                               const SerialIteratorOptions& options)
    : batches_(std::make_unique<detail::SerialBatches>(dataset, batch_size, options)) {}
SerialIterator::SerialIterator(SerialIterator&& other) noexcept = default;
SerialIterator& SerialIterator::operator=(SerialIterator&& other) noexcept = default;
SerialIterator::~SerialIterator() = default;

Arrays SerialIterator::next() { return batches_->next(); }
void SerialIterator::reset() { batches_->reset(); }
double SerialIterator::epoch_detail() const { return batches_->epoch_detail(); }
bool SerialIterator::repeats() const { return batches_->repeats(); }
void SerialIterator::serialize(Serializer& state) { batches_->serialize(state); }

}  // namespace catena
