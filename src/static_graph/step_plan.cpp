#include "static_graph/step_plan.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "catena/core/runtime.h"
#include "plan/passes.h"

namespace catena {

using plan::kNone;

StepPlan::StepPlan(RecordedStep step, bool keeps_recording)
    : step_(std::move(step)), launches_(std::ssize(step_.recording.tape.tasks)) {
  plan::Recording& recording = step_.recording;
  tape_ = keeps_recording ? recording.tape : std::exchange(recording.tape, {});
  const plan::Arena arena = plan::optimize(tape_, num_threads(), recording.eager_bytes);
  replayer_.emplace(tape_, arena);
  list_spans();
  list_products();
}

void StepPlan::list_spans() {
  std::unordered_map<plan::BufferId, std::size_t> span_of;
  for (const plan::Source& source : step_.recording.sources) {
    if (span_of.try_emplace(source.buffer, spans_.size()).second) spans_.push_back({source.buffer});
    Span& span = spans_[span_of[source.buffer]];
    span.is_written |= source.is_written;
    if (source.input != kNone) continue;
    span.moves = false;
    span.start = source.storage->data - source.offset;
    replayer_->bind(span.buffer, span.start);
  }
  std::vector<bool> is_led(spans_.size());
  for (const plan::Source& source : step_.recording.sources) {
    if (source.input == kNone) continue;
    const std::size_t span = span_of[source.buffer];
    input_sources_.push_back(
        {source.input, span, source.offset, spans_[span].moves && !is_led[span]});
    is_led[span] = true;
  }
}

void StepPlan::list_products() {
  std::unordered_map<plan::BufferId, std::size_t> product_of;
  for (const plan::Ref& ref : step_.recording.results) {
    const auto [entry, is_new] = product_of.try_emplace(ref.buffer, products_.size());
    product_of_result_.push_back(entry->second);
    if (!is_new) continue;
    const std::int64_t size = tape_.buffers[ref.buffer].bytes / item_size(ref.layout->dtype);
    const bool is_whole = ref.layout->dense && ref.layout->size == size;
    products_.push_back(
        {is_whole ? ref : plan::Ref{ref.buffer, 0, tape_.layouts->like(*ref.layout, {size}, {1})}});
  }
  // A gradient that is cleared before it is read has no value to lose.
  for (const PlaceUse& use : step_.places) {
    if (use.is_read || use.result == kNone || use.place.cell() == nullptr) continue;
    products_[product_of_result_[use.result]].reuses = &use.place;
  }
}

const char* StepPlan::outdated_by() const {
  const auto is_deserted = [](const plan::Source& source) {
    return source.input == kNone && source.storage->desertions != source.desertions;
  };
  const plan::Recording& recording = step_.recording;
  if (std::ranges::any_of(recording.sources, is_deserted))
    return "a parameter was bound to another array";
  if (std::ranges::any_of(recording.holds, &plan::Hold::is_abandoned))
    return "an array that the step captures was replaced";
  if (!std::ranges::all_of(step_.places, &Place::is_alive, &PlaceUse::place))
    return "a variable or a state of the step is gone";
  const auto has_changed = [](const Watch& watch) { return watch.fingerprint() != watch.expected; };
  const auto changed = std::ranges::find_if(step_.watches, has_changed);
  return changed != step_.watches.end() ? changed->change : nullptr;
}

bool StepPlan::bind(const Variables& arguments) {
  inputs_.clear();
  for (const Variable& argument : arguments) inputs_.push_back(argument.array());
  bool fits = true;
  for (const PlaceUse& use : step_.places) {
    if (!use.is_read) continue;
    fits = fits && !use.place.would_lose_gradient();
    const Variable found = use.place.get();
    fits = fits && (found.defined() ? use.found != nullptr &&
                                          plan::same_arrangement(view_of(found.array()), *use.found)
                                    : use.found == nullptr);
    if (use.input == kNone) continue;
    inputs_.resize(use.input);
    inputs_.push_back(found.array());
  }
  if (fits && locate_inputs()) return true;
  unbind();
  return false;
}

bool StepPlan::locate_inputs() {
  for (const auto& [input, index, offset, leads] : input_sources_) {
    const View& view = view_of(inputs_[input]);
    Span& span = spans_[index];
    if (view.size == 0 || view.data - offset == span.start) continue;
    if (!leads) return false;
    span.start = view.data - offset;
    replayer_->bind(span.buffer, span.start);
    are_spans_checked_ = false;
  }
  return are_spans_checked_ = are_spans_checked_ || spans_are_apart();
}

bool StepPlan::spans_are_apart() const {
  const auto end_of = [&](const Span& span) {
    return span.start + tape_.buffers[span.buffer].bytes;
  };
  for (const Span& written : spans_) {
    if (!written.is_written) continue;
    const auto overlaps = [&](const Span& other) {
      return &other != &written && std::less()(std::max(written.start, other.start),
                                               std::min(end_of(written), end_of(other)));
    };
    const bool is_met = written.moves
                            ? std::ranges::any_of(spans_, overlaps)
                            : std::ranges::any_of(input_sources_, [&](const InputSource& source) {
                                return overlaps(spans_[source.span]);
                              });
    if (is_met) return false;
  }
  return true;
}

void StepPlan::allocate_products() {
  for (Product& product : products_) {
    const plan::Layout& layout = *product.whole.layout;
    if (product.reuses != nullptr) {
      const Variable old = product.reuses->exchange({});
      if (old.defined() && !old.requires_grad() && is_exclusive(old.array()) &&
          plan::same_arrangement(view_of(old.array()), layout)) {
        product.array = old.array();
      }
    }
    if (!product.array.defined()) product.array = allocate_like(layout, layout.dtype);
    // Like any array that a launch has filled.
    view_of(product.array).storage->note_write();
    replayer_->bind(product.whole.buffer, view_of(product.array).data);
  }
}

Array StepPlan::result(std::int32_t index) const {
  if (index == kNone) return {};
  const plan::Ref& ref = step_.recording.results[index];
  const Product& product = products_[product_of_result_[index]];
  if (ref == product.whole) return product.array;
  return restride(product.array, ref.layout->shape, ref.layout->strides,
                  ref.offset / item_size(ref.layout->dtype));
}

bool StepPlan::run(plan::Workspace& workspace, detail::StepValues& results) {
  struct Cleanup {
    StepPlan& plan;
    ~Cleanup() {
      plan.unbind();
      for (Product& product : plan.products_) product.array = {};
    }
  } const cleanup{*this};

  HostTurn turn(step_);
  if (!turn.advance()) return false;
  step_.recording.numbers.hand_to(*replayer_);
  allocate_products();
  for (const plan::Source& source : step_.recording.sources) {
    if (source.is_written)
      (source.input != kNone ? view_of(inputs_[source.input]).storage : source.storage)
          ->note_write();
  }
  replayer_->run(workspace);
  turn.keep();

  for (const PlaceUse& use : step_.places) {
    if (use.is_changed) use.place.exchange(result(use.result));
  }
  for (const std::int32_t index : step_.returned) results.arrays.emplace_back(result(index));
  results.words = step_.returned_words;
  return true;
}

}  // namespace catena
