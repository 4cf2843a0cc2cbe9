#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "array/step_recording.h"
#include "catena/static_graph/static_graph.h"
#include "plan/recording.h"
#include "static_graph/place.h"

namespace catena {

/// What a step does with a place.
struct PlaceUse {
  Place place;
  /// Whether it matters what is there at the start.
  bool is_read = false;
  /// What was there, and which input that is. Null and kNone if nothing was.
  const plan::Layout* found = nullptr;
  std::int32_t input = plan::kNone;
  bool is_changed = false;
  /// The result that it leaves there, or kNone for nothing.
  std::int32_t result = plan::kNone;
};

struct Watch {
  const char* change;
  std::function<std::size_t()> fingerprint;
  std::size_t expected = 0;
};

struct RepeatedWork {
  std::unique_ptr<HostWork> work;
  plan::LiveNumbers::Section section;
};

/// A recording, and its ties to the host. Its inputs are the arguments, then what is in places.
struct RecordedStep {
  plan::Recording recording;
  std::vector<PlaceUse> places;
  std::vector<Watch> watches;
  std::vector<RepeatedWork> host_work;
  /// For each array that the function returns, its result, or kNone if it is absent.
  std::vector<std::int32_t> returned;
  std::vector<std::int64_t> returned_words;
};

/// Records a step until it repeats itself. Only what it initialises has changed afterwards.
/// Throws RecordingError.
RecordedStep record_step(const detail::StepBody& body, const detail::StepValues& arguments);

/// Does a step's work on the host, and takes it back at the end of the scope unless it is kept.
class HostTurn {
 public:
  explicit HostTurn(RecordedStep& step) : step_(step) {}
  HostTurn(const HostTurn&) = delete;
  HostTurn& operator=(const HostTurn&) = delete;
  ~HostTurn();

  /// Returns false if the work would now make other launches than were recorded.
  bool advance();
  void keep() { advanced_ = 0; }

 private:
  RecordedStep& step_;
  std::size_t advanced_ = 0;
};

}  // namespace catena
