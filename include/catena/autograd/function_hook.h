#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>

#include "catena/array/array.h"

namespace catena {

// A function that is made of others shows each part as a call of its own. The names are borrowed.

/// What one function has computed.
struct ForwardCall {
  /// The function that the user called, and the part of it, as in `GraphNode::label`.
  std::string_view function;
  std::string_view label;
  /// One that is absent or a number is not `defined()`.
  Arrays inputs = {};
  Arrays outputs = {};
};

/// One function's turn in a backward pass.
struct BackwardCall {
  std::string_view function;
  std::string_view label;
  /// That of an unused output is not `defined()`.
  Arrays grad_outputs = {};
  /// After the turn: each input's gradient so far, if it needs one.
  Arrays grad_inputs = {};
};

/// Watches the functions that a thread calls while `using_hook` is in scope. It does not see what
/// a hook or a backward rule calls, nor the replays of a `static_graph`.
class FunctionHook {
 public:
  virtual ~FunctionHook() = default;

  /// Before a function computes anything. Array routines and updates come here too, but no further.
  virtual void forward_preprocess(std::string_view /*function*/) {}
  virtual void forward_postprocess(const ForwardCall& /*call*/) {}
  virtual void backward_preprocess(const BackwardCall& /*call*/) {}
  virtual void backward_postprocess(const BackwardCall& /*call*/) {}
};

/// Keeps a hook on the thread that made it.
class [[nodiscard]] FunctionHookScope {
 public:
  explicit FunctionHookScope(FunctionHook& hook);
  FunctionHookScope(const FunctionHookScope&) = delete;
  FunctionHookScope& operator=(const FunctionHookScope&) = delete;
  ~FunctionHookScope();

 private:
  FunctionHook& hook_;
};

/// `auto scope = using_hook(timer);`. Hooks run in the order of their scopes.
inline FunctionHookScope using_hook(FunctionHook& hook) { return FunctionHookScope(hook); }

/// What a TimerHook has measured of one function.
struct FunctionTime {
  std::int64_t calls = 0;
  double forward_seconds = 0;
  double backward_seconds = 0;
};

/// Adds up the time that each function takes, and waits for a GPU after each.
class TimerHook : public FunctionHook {
 public:
  /// By the name of the function.
  using Summary = std::map<std::string, FunctionTime, std::less<>>;

  /// All that was measured so far.
  const Summary& summary() const { return summary_; }
  /// In seconds.
  double total_time() const;
  /// Prints a table, the slowest function first.
  void print_report(std::ostream& out) const;

  void forward_preprocess(std::string_view function) override;
  void forward_postprocess(const ForwardCall& call) override;
  void backward_preprocess(const BackwardCall& call) override;
  void backward_postprocess(const BackwardCall& call) override;

 private:
  Summary summary_;
  double started_ = 0;
  bool is_counted_ = false;
};

/// Prints a line for each call, with the dtype, shape and range of each array.
class PrintHook : public FunctionHook {
 public:
  /// To the standard output.
  PrintHook();
  explicit PrintHook(std::ostream& out) : out_(&out) {}

  void forward_postprocess(const ForwardCall& call) override;
  void backward_postprocess(const BackwardCall& call) override;

 private:
  std::ostream* out_;
};

}  // namespace catena
