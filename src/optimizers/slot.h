#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <tuple>

#include "catena/optimizers/optimizer.h"

namespace catena {

/// What an optimizer remembers of one parameter.
struct detail::OptimizerSlot {
 public:
  explicit OptimizerSlot(const Parameter& param) : param_(param) {}

  const Parameter& param() const { return param_; }
  std::int64_t t() const { return t_; }
  /// The parameter's array, or its float32 copy.
  const Array& value() const { return master_.defined() ? master_ : param_.array(); }

  const Array* find(std::string_view name) const;
  const Array& find_or_make(std::string_view name, double initial);
  /// Calls the function with the name and the array of each state.
  template <class Function>
  void for_each_state(const Function& function) const {
    for (const Entry& entry : state_) function(entry.name, entry.array);
  }
  void reset_state() const {
    for (const Entry& entry : state_) entry.array.fill(entry.initial);
  }
  /// The float32 copy of a half parameter, if it has one.
  const Array& master() const { return master_; }
  /// Whether the state is that of the parameter's present shape and dtype.
  bool is_started() const {
    return t_ != 0 && shape_ == param_.shape() && dtype_ == param_.dtype();
  }
  /// Takes the state of a slot for a parameter of the same kind, with this count and copy.
  void resume(OptimizerSlot&& other, std::int64_t t, Array master);

  /// Starts afresh if the parameter was bound to an array of another kind, and follows it to
  /// another device.
  void begin_update(bool fp32_update);
  void end_update();
  /// For a replay, which needs nothing else of these two.
  void count_updates(std::int64_t count) { t_ += count; }

  // These two let an update be undone by a condition that the host does not know.
  void back_up(MapBatch& batch);
  void restore_if(const Array& condition, MapBatch& batch);

 private:
  struct Entry {
    std::string name;
    Array array;
    double initial;
    Array backup = {};
  };
  /// It differs once the parameter is written or rebound.
  using Stamp = std::tuple<std::uint64_t, std::uint64_t, const void*>;

  Stamp stamp() const;

  Parameter param_;
  Shape shape_;
  Dtype dtype_ = bool_;
  std::int64_t t_ = 0;
  std::forward_list<Entry> state_;
  Array master_;
  Stamp rounded_as_;
  Array value_backup_;
};

/// For the library's own rules.
struct UpdateAccess {
  static detail::MapBatch& batch(const ParameterUpdate& step) { return *step.batch_; }
};

}  // namespace catena
