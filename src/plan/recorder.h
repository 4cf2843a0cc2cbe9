#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "plan/recording.h"

namespace catena::plan {

/// Turns launches, whose operands are the bodies of arrays, into a tape. It runs none of them.
class Recorder {
 public:
  /// Recordings that are to be compared share their layouts.
  explicit Recorder(std::shared_ptr<Layouts> layouts);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// With `has_live_numbers`, the launch joins the newest section of `numbers`.
  void record(const Launch& work, bool has_live_numbers);
  LiveNumbers& numbers() { return recording_.numbers; }

  /// The array has a storage of its own, and stands for another at each replay.
  void add_input(const View& array, std::int32_t input) { inputs_[array.storage->id] = input; }
  /// The array `is_computed`. Returns its place among the results.
  std::size_t add_result(const View& array);
  /// Notes that the step has reached this array.
  void reach(const View& array);

  bool is_captured(const Storage& storage) const { return storage.id < first_id_; }
  /// Whether the storage was there before the recording, or stands for one that was.
  bool is_older(const Storage& storage) const {
    return is_captured(storage) || inputs_.contains(storage.id);
  }
  bool is_used(const Storage& storage) const { return buffer_of_.contains(storage.id); }
  /// Whether the step made the storage for its launches to fill.
  bool is_computed(const Storage& storage) const;
  bool is_written(const Storage& storage) const;

  /// Call it once the step has let go of all that it does not leave behind. Unless the launches
  /// `have_run`, it computes what is left behind, and throws RecordingError if it cannot.
  Recording finish(bool have_run);
  /// The same after an error: what is left behind gets its values, or else NaN.
  void abandon(bool have_run);

 private:
  enum class Role : std::uint8_t {
    computed,
    /// Made inside the step, but filled by the host or by launches that ran at once.
    prepared,
    older,
  };
  /// What is known of the storage behind a buffer.
  struct Entry {
    Role role;
    /// Null once a computed one is gone, and for a buffer that has none.
    Storage* storage = nullptr;
    const Layout* first_layout = nullptr;
    std::uint64_t version = 0;
    /// From the storage's `data`.
    Extent used = {INT64_MAX, INT64_MIN};
    bool is_written = false;
    /// Whether its first use replaced the elements of `first_layout`.
    bool is_filled_first = false;
    std::int64_t counted_bytes = 0;
    std::optional<Hold> owner = {};
  };

  Ref note(const View& array, bool writes);
  BufferId add_entry(const View& array);
  void release_storages();
  void drop_passing_holds();
  void settle_prepared(BufferId buffer, bool have_run, std::vector<Ref>& moves,
                       std::vector<Task>& copies);
  void add_sources(std::vector<BufferId> buffers, std::vector<Ref>& moves);
  void compute_left_behind(const std::vector<BufferId>& buffers);

  Recording recording_;
  std::uint64_t first_id_;
  std::unordered_map<std::uint64_t, std::int32_t> inputs_;
  std::unordered_map<std::uint64_t, BufferId> buffer_of_;
  /// By buffer.
  std::vector<Entry> entries_;
  std::unordered_map<const View*, Hold> holds_;
  std::int64_t live_bytes_ = 0;
};

}  // namespace catena::plan
