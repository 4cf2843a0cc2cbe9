#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "kernels/program.h"
#include "plan/tape.h"

namespace catena::plan {

/// Makes one normalised Map out of the formulas of others. Equal values are computed once.
class MapBuilder {
 public:
  using ValueId = std::int32_t;

  /// Back ends keep an operand's flags in a bit each, and a tile of each in the cache.
  static constexpr std::size_t kMostInputs = 24;
  static constexpr std::size_t kMostOutputs = 12;
  static constexpr std::size_t kMostOperations = 96;

  MapBuilder(Tape& tape, Dtype compute) : tape_(tape), compute_(compute) {}

  ValueId read(const Ref& ref);
  std::vector<ValueId> read(std::span<const Ref> refs);
  std::vector<ValueId> apply(const Program& program, std::span<const ValueId> arguments);
  /// A later write to the same place replaces the earlier.
  void write(const Ref& ref, ValueId value);
  template <class Predicate>
  void keep_outputs(const Predicate& is_kept) {
    for (std::size_t index = outputs_.size(); index-- > 0;) {
      if (is_kept(outputs_[index])) continue;
      outputs_.erase(outputs_.begin() + index);
      written_.erase(written_.begin() + index);
    }
  }
  /// It takes only the inputs that the outputs need.
  Task finish(Origin origin) const;

 private:
  ValueId add(const Value& value);

  Tape& tape_;
  Dtype compute_;
  /// An input's first operand is its place in `inputs_`.
  std::vector<Value> values_;
  std::map<Value, ValueId> known_;
  std::vector<Ref> inputs_;
  std::vector<Ref> outputs_;
  std::vector<ValueId> written_;
};

inline const Program& formula_of(const Task& map) { return *map.as<primitive::Map>()->program; }

/// The Map with other inputs, and only the outputs whose bits are set.
Task rebuilt(Tape& tape, const Task& map, std::span<const Ref> inputs, std::uint32_t outputs = ~0U);

/// Whether storing this output of a Map and reading it back gives the value that was computed.
bool is_stored_exactly(const Task& map, std::size_t output);

/// Whether some output of a Map is an input as it stands.
bool passes_input_on(const Task& map);

/// What one output of a program takes.
struct Effort {
  /// In multiplications.
  std::int64_t cost = 0;
  /// Bit i: it needs input i.
  std::uint64_t inputs = 0;
};
Effort effort_of(const Program& program, std::size_t output);

}  // namespace catena::plan
