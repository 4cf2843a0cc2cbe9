#include "sources.h"

#include <algorithm>
#include <numeric>

namespace catena::dnc_tool {
namespace {

std::int64_t draw_seed() { return randint({}, 0, INT64_MAX, int64, Device()).item<std::int64_t>(); }

class Curriculum final : public Source {
 public:
  Curriculum(const GeneratedTask& task, std::int64_t last_length, std::int64_t batch_size)
      : task_(task),
        last_length_(last_length),
        batch_size_(batch_size),
        lesson_(std::min(task.first_length, last_length)) {}

  Ticket next() override { return {draw_seed(), lesson_}; }

  Episodes episodes(const Ticket& ticket) override {
    Draws draws(ticket.seed);
    Episodes episodes(batch_size_);
    for (Episode& episode : episodes) episode = task_.make(draws, draws.between(1, ticket.stage));
    report("lesson", static_cast<double>(ticket.stage));
    return episodes;
  }

  void hear(const Score& score) override {
    answers_ += score.answers;
    wrong_ += score.wrong_answers;
    if (answers_ < kAnswersOfExam) return;
    if (wrong_ <= kMostWrong * answers_) lesson_ = std::min(lesson_ + 1, last_length_);
    answers_ = wrong_ = 0;
  }

  void serialize(Serializer& state) override {
    state.bounded("lesson", lesson_, 1, last_length_);
    state("answers", answers_);
    state("wrong", wrong_);
  }

 private:
  static constexpr double kAnswersOfExam = 200;
  static constexpr double kMostWrong = 0.1;

  const GeneratedTask& task_;
  std::int64_t last_length_, batch_size_, lesson_;
  double answers_ = 0;
  double wrong_ = 0;
};

class ShuffledBatches final : public Source {
 public:
  ShuffledBatches(Episodes episodes, std::int64_t batch_size, const Peers& peers)
      : episodes_(std::move(episodes)), batch_size_(batch_size * peers.size()), peers_(peers) {}

  Ticket next() override { return {seed_, drawn_++}; }

  Episodes episodes(const Ticket& ticket) override {
    const std::int64_t count = (std::ssize(episodes_) + batch_size_ - 1) / batch_size_;
    const std::uint64_t epoch_seed = static_cast<std::uint64_t>(ticket.seed) + ticket.stage / count;
    if (epoch_seed != planned_seed_) plan(epoch_seed);
    const Episodes& joined = batches_[ticket.stage % count];
    const Episodes own = peers_.part_of(joined);
    // An epoch's smallest batch may have fewer episodes than there are ranks.
    return own.empty() ? Episodes{joined.back()} : own;
  }

  void serialize(Serializer& state) override {
    state.expect("episodes", std::ssize(episodes_));
    state.expect("batch", batch_size_);
    state("seed", seed_);
    state.bounded("drawn", drawn_, 0, INT64_MAX / 2);
  }

 private:
  /// So many batches are sorted by length together. More would leave each with one kind of story.
  static constexpr std::int64_t kBatchesOfPool = 8;

  void plan(std::uint64_t epoch_seed) {
    Draws draws(epoch_seed);
    Episodes order = episodes_;
    draws.shuffle(order);
    const auto at = [&](std::int64_t place) {
      return order.begin() + std::min(place, std::ssize(order));
    };
    batches_.clear();
    for (std::int64_t first = 0; first < std::ssize(order); first += batch_size_) {
      if (first % (kBatchesOfPool * batch_size_) == 0) {
        std::ranges::stable_sort(at(first), at(first + kBatchesOfPool * batch_size_),
                                 std::greater(), &Episode::length);
      }
      batches_.emplace_back(at(first), at(first + batch_size_));
    }
    draws.shuffle(batches_);
    planned_seed_ = epoch_seed;
  }

  Episodes episodes_;
  std::int64_t batch_size_;
  Peers peers_;
  std::int64_t seed_ = draw_seed();
  std::int64_t drawn_ = 0;
  std::optional<std::uint64_t> planned_seed_;
  std::vector<Episodes> batches_;
};

}  // namespace

std::unique_ptr<Source> curriculum(const GeneratedTask& task, std::int64_t last_length,
                                   std::int64_t batch_size) {
  return std::make_unique<Curriculum>(task, last_length, batch_size);
}

std::unique_ptr<Source> shuffled_batches(Episodes episodes, std::int64_t batch_size,
                                         const Peers& peers) {
  return std::make_unique<ShuffledBatches>(std::move(episodes), batch_size, peers);
}

}  // namespace catena::dnc_tool
