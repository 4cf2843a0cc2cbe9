// The function hooks that come with the library.

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "autograd/stopwatch.h"
#include "catena/array/reduction.h"
#include "catena/autograd/function_hook.h"

namespace catena {
namespace {

double seconds_of(const FunctionTime& time) { return time.forward_seconds + time.backward_seconds; }

std::string outline_arrays(const Arrays& arrays) {
  std::string text;
  for (const Array& array : arrays) {
    if (!array.defined()) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", to_string(array.dtype()),
                        to_string(array.shape()));
    // A step that is being recorded has no values.
    if (array.size() == 0 || this_thread.step != nullptr) continue;
    text += fmt::format(" in [{:.6g}, {:.6g}]", min(array).item(), max(array).item());
  }
  return text;
}

template <class Call>
void print_call(std::ostream& out, const char* pass, const Call& call, const Arrays& from,
                const Arrays& to) {
  out << pass << ' ' << call.function;
  if (call.label != call.function) out << " [" << call.label << ']';
  out << ": " << outline_arrays(from) << " -> " << outline_arrays(to) << '\n' << std::flush;
}

}  // namespace

double TimerHook::total_time() const {
  double total = 0;
  for (const auto& [name, time] : summary_) total += seconds_of(time);
  return total;
}

void TimerHook::print_report(std::ostream& out) const {
  std::vector<std::pair<std::string, FunctionTime>> rows(summary_.begin(), summary_.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return seconds_of(row.second); });
  out << fmt::format("{:<32}{:>10}{:>14}{:>14}\n", "function", "calls", "forward ms",
                     "backward ms");
  for (const auto& [name, time] : rows) {
    out << fmt::format("{:<32}{:>10}{:>14.3f}{:>14.3f}\n", name, time.calls,
                       1e3 * time.forward_seconds, 1e3 * time.backward_seconds);
  }
}

void TimerHook::forward_preprocess(std::string_view /*function*/) {
  is_counted_ = false;
  started_ = seconds_after({});
}

void TimerHook::forward_postprocess(const ForwardCall& call) {
  const double seconds = seconds_after(call.outputs) - started_;
  FunctionTime& time = summary_[std::string(call.function)];
  time.forward_seconds += seconds;
  time.calls += std::exchange(is_counted_, true) ? 0 : 1;
  // Another part of the function may follow.
  started_ = seconds_after({});
}

void TimerHook::backward_preprocess(const BackwardCall& call) {
  started_ = seconds_after(call.grad_outputs);
}

void TimerHook::backward_postprocess(const BackwardCall& call) {
  const double seconds = seconds_after(call.grad_inputs) - started_;
  summary_[std::string(call.function)].backward_seconds += seconds;
}

PrintHook::PrintHook() : out_(&std::cout) {}

void PrintHook::forward_postprocess(const ForwardCall& call) {
  print_call(*out_, "forward", call, call.inputs, call.outputs);
}

void PrintHook::backward_postprocess(const BackwardCall& call) {
  print_call(*out_, "backward", call, call.grad_outputs, call.grad_inputs);
}

}  // namespace catena
