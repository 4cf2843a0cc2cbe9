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

  Episodes next() override {
    Draws draws(draw_seed());
    Episodes episodes(batch_size_);
    for (Episode& episode : episodes) episode = task_.make(draws, draws.between(1, lesson_));
    report("lesson", static_cast<double>(lesson_));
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
  ShuffledBatches(Episodes episodes, std::int64_t batch_size)
      : episodes_(std::move(episodes)), batch_size_(batch_size) {}

  Episodes next() override {
    const std::int64_t count = (std::ssize(episodes_) + batch_size_ - 1) / batch_size_;
    if (drawn_ / count != planned_epoch_) plan(drawn_ / count);
    return batches_[drawn_++ % count];
  }

  void serialize(Serializer& state) override {
    state.expect("episodes", std::ssize(episodes_));
    state.expect("batch", batch_size_);
    state("seed", seed_);
    state.bounded("drawn", drawn_, 0, INT64_MAX / 2);
    state.after_load([this] { planned_epoch_ = -1; });
  }

 private:
  /// So many batches are sorted by length together. More would leave each with one kind of story.
  static constexpr std::int64_t kBatchesOfPool = 8;

  void plan(std::int64_t epoch) {
    Draws draws(static_cast<std::uint64_t>(seed_) + epoch);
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
    planned_epoch_ = epoch;
  }

  Episodes episodes_;
  std::int64_t batch_size_;
  std::int64_t seed_ = draw_seed();
  std::int64_t drawn_ = 0;
  std::int64_t planned_epoch_ = -1;
  std::vector<Episodes> batches_;
};

}  // namespace

std::unique_ptr<Source> curriculum(const GeneratedTask& task, std::int64_t last_length,
                                   std::int64_t batch_size) {
  return std::make_unique<Curriculum>(task, last_length, batch_size);
}

std::unique_ptr<Source> shuffled_batches(Episodes episodes, std::int64_t batch_size) {
  return std::make_unique<ShuffledBatches>(std::move(episodes), batch_size);
}

}  // namespace catena::dnc_tool
