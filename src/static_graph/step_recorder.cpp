#include "static_graph/step_recorder.h"

#include <algorithm>
#include <utility>

#include "core/function_scope.h"

namespace catena {
namespace {

/// The function that the user called.
const char* outermost(const char* function) {
  return this_thread.function != nullptr ? this_thread.function : function;
}

Array handle_to(const View& view) {
  auto& body = static_cast<detail::ArrayBody&>(const_cast<View&>(view));
  body.references.fetch_add(1, std::memory_order_relaxed);
  return ArrayAccess::adopt(&body);
}

}  // namespace

/// The same memory as another storage, so that an argument is told from the same array captured.
Array StepRecorder::stand_in(const Array& array) {
  const UnrecordedScope unrecorded;
  const View& view = view_of(array);
  Array own = from_memory(
      view.data, view.shape, view.dtype,
      {.strides = view.strides, .owner = std::make_shared<Array>(array), .device = view.device});
  recorder_.add_input(view_of(own), input_count_);
  return own;
}

RecordedStep StepRecorder::record(const detail::StepBody& body,
                                  const detail::StepValues& arguments) {
  try {
    listen_to(body, arguments);
  } catch (...) {
    restore_host();
    step_ = {};
    recorder_.abandon(outcome_ != nullptr);
    throw;
  }
  restore_host();
  std::erase_if(step_.host_work, [](const RepeatedWork& each) { return !each.work->is_alive(); });
  for (Watch& each : step_.watches) each.expected = each.fingerprint();
  step_.recording = recorder_.finish(outcome_ != nullptr);
  return std::move(step_);
}

void StepRecorder::listen_to(const detail::StepBody& body, const detail::StepValues& arguments) {
  const ConfigScope<LaunchSink*> listening(this_thread.sink, this);
  const ConfigScope<StepRecording*> recording(this_thread.step, this);
  const OriginScope nameless(nullptr);
  detail::StepValues given{{}, arguments.words};
  for (const Variable& argument : arguments.arrays) {
    given.arrays.emplace_back(argument.defined() ? stand_in(argument.array()) : Array());
    ++input_count_;
  }
  detail::StepValues results;
  body(given, results);
  const FunctionScope scope("static_graph");
  for (const Variable& result : results.arrays)
    step_.returned.push_back(add_result(result.array()));
  step_.returned_words = std::move(results.words);
  results = {};
  given = {};
  collect_places();
}

std::int32_t StepRecorder::add_result(const Array& array) {
  if (!array.defined()) return plan::kNone;
  // Anything else would change under its owner at the next replay.
  const Array own = recorder_.is_computed(*view_of(array).storage) ? array : array.copy();
  if (outcome_ != nullptr) outcome_->results.push_back(own);
  return static_cast<std::int32_t>(recorder_.add_result(view_of(own)));
}

// Variables made inside the step may be held by the places themselves, so all are emptied first.
void StepRecorder::collect_places() {
  Arrays ends;
  for (const PlaceUse& use : step_.places) ends.push_back(use.place.get().array());
  std::vector<Start> starts = std::exchange(starts_, {});
  for (std::size_t index = 0; index < starts.size(); ++index)
    step_.places[index].place.exchange(starts[index].value);
  std::vector<PlaceUse> lasting;
  for (std::size_t index = 0; index < starts.size(); ++index) {
    PlaceUse& use = step_.places[index];
    if (!use.place.is_alive()) continue;
    use.is_changed =
        !use.is_read || ArrayAccess::body(ends[index]) != ArrayAccess::body(starts[index].given);
    if (use.is_changed) use.result = add_result(ends[index]);
    lasting.push_back(std::move(use));
  }
  step_.places = std::move(lasting);
}

void StepRecorder::restore_host() {
  for (std::size_t index = 0; index < starts_.size(); ++index)
    step_.places[index].place.exchange(starts_[index].value);
  for (const RepeatedWork& each : step_.host_work) {
    if (each.work->is_alive()) each.work->retreat();
  }
  if (outcome_ == nullptr) return;
  std::vector<EagerOutcome::Write>& writes = outcome_->writes;
  for (EagerOutcome::Write& write : writes) write.after = write.target.copy();
  for (std::size_t index = writes.size(); index-- > 0;)
    writes[index].target.assign(writes[index].before);
}

void StepRecorder::run(const Launch& work) {
  if (is_immediate_) {
    // What is made once draws its random numbers ahead of the step.
    const bool draws = std::holds_alternative<primitive::Random>(work.primitive);
    for (const Operand& input : work.inputs.subspan(draws ? 1 : 0)) {
      if (input.view != nullptr) check_host_access("initialize", handle_to(*input.view), false);
    }
  } else {
    recorder_.record(work, has_live_numbers_);
    if (outcome_ == nullptr) return;
    const UnrecordedScope unrecorded;
    for (const View* output : work.outputs) {
      if (!recorder_.is_older(*output->storage)) continue;
      const Array target = handle_to(*output);
      outcome_->writes.push_back({target, target.copy(), {}});
    }
  }
  (outer_ != nullptr ? *outer_ : backend_for(work.device())).run(work);
}

void StepRecorder::reach(const Array& array) {
  if (!is_immediate_) recorder_.reach(view_of(array));
}

void StepRecorder::check_host_access(const char* function, const Array& array, bool writes) {
  const Storage& storage = *view_of(array).storage;
  if (is_immediate_) {
    if (!recorder_.is_written(storage)) return;
    fail<RecordingError>(
        outermost(function),
        "inside static_graph, a value that is made once cannot depend on an array of shape {} that "
        "the step computes. Run the step once without static_graph first",
        array.shape());
  }
  if (!recorder_.is_older(storage) && !recorder_.is_used(storage)) return;
  if (writes) {
    fail<RecordingError>(
        outermost(function),
        "inside static_graph, the host cannot write to an array of shape {} that the step works "
        "with, since a replay would not. Fill it before the call and pass it as an argument",
        array.shape());
  }
  if (!recorder_.is_older(storage) && !recorder_.is_written(storage)) return;
  fail<RecordingError>(
      outermost(function),
      "inside static_graph, the host cannot read an array of shape {}, since a replay would not. "
      "Return the array and read it after the call, or choose between values with `where`",
      array.shape());
}

void StepRecorder::check_rebinding(const char* function, const Array& old) {
  if (!recorder_.is_older(*view_of(old).storage)) return;
  refuse(function, "a replay would not bind the new array",
         "write to the old one with `assign`, or rebind between the steps");
}

void StepRecorder::refuse(const char* function, const char* reason, const char* way_out) {
  if (!is_immediate_)
    fail<RecordingError>(function, "inside static_graph, {}. Instead, {}", reason, way_out);
}

void StepRecorder::use(Place place, bool reads) {
  if (reads && place.would_lose_gradient()) {
    fail<RecordingError>(
        "static_graph",
        "a state of shape {} comes from a variable or a graph that no gradient can reach from "
        "inside the step. Set the state inside the step, or to its `detach()`",
        place.get().shape());
  }
  PlaceUse& use = step_.places.emplace_back(PlaceUse{std::move(place), reads});
  Start& start = starts_.emplace_back(Start{use.place.get(), {}});
  if (!reads || !start.value.defined()) return;
  start.given = stand_in(start.value.array());
  use.found = layouts_.of(view_of(start.given));
  use.input = input_count_++;
  use.place.exchange(start.given);
}

void StepRecorder::use_gradient(Cell& cell, bool reads) {
  if (used_cells_.insert(&cell).second) use(Place(cell), reads);
}

void StepRecorder::use_state(const std::shared_ptr<Variable>& state, bool reads) {
  if (used_states_.try_emplace(state.get(), state).second) use(Place(state), reads);
}

void StepRecorder::watch(const void* subject, const char* change,
                         const std::function<std::size_t()>& fingerprint) {
  // Code that runs again at each replay sees changes by itself.
  if (!has_live_numbers_ && watched_.insert(subject).second)
    step_.watches.push_back({change, fingerprint});
}

void StepRecorder::repeat(std::unique_ptr<HostWork> work, const std::function<void()>& launches) {
  const std::size_t index = step_.host_work.size();
  step_.host_work.push_back({std::move(work), recorder_.numbers().begin_section()});
  const ConfigScope live(has_live_numbers_, true);
  launches();
  step_.host_work[index].section.end = recorder_.numbers().size();
}

}  // namespace catena
