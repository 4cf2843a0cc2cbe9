// The user's own sequences, from an .npz file with x, y and perhaps lengths. docs/dnc.md has the
// shapes.

#include <algorithm>
#include <cmath>

#include "data.h"
#include "io/file.h"

namespace catena::dnc_tool {
namespace {

constexpr std::int64_t kMostIds = 1'000'000;
constexpr std::int64_t kDefaultEmbedding = 32;

class SequenceFile {
 public:
  explicit SequenceFile(const std::string& path) : file_{"sequences", path} {
    const auto on_host = using_device(Device());
    const NamedArrays arrays = load_npz(path);
    for (const char* name : {"x", "y"}) {
      if (!arrays.contains(name)) file_.refuse("it has no array \"{}\"", name);
    }
    const Array& x = arrays.at("x");
    const Array& y = arrays.at("y");
    if (x.ndim() < 2 || x.ndim() > 3 || x.size() == 0) {
      file_.refuse("x must be (sequences, time) or (sequences, time, values), not {}", x.shape());
    }
    if (y.ndim() < 1 || y.ndim() > 3 || y.size() == 0 || y.shape()[0] != x.shape()[0] ||
        (y.ndim() > 1 && y.shape()[1] != x.shape()[1])) {
      file_.refuse(
          "y must be (sequences), (sequences, time) or (sequences, time, values); it is "
          "{}, and x is {}",
          y.shape(), x.shape());
    }
    has_ids = x.ndim() == 2 && is_integer(x.dtype());
    target = is_floating(y.dtype()) ? Target::numbers
             : y.ndim() == 3        ? Target::bits
                                    : Target::classes;
    const std::vector<std::int64_t> lengths = lengths_in(arrays, x.shape());
    for (std::int64_t i = 0; i < x.shape()[0]; ++i) {
      episodes.push_back(
          {input_of(x[{i, slice(0, lengths[i])}], i), target_of(y[i], lengths[i], i)});
    }
  }

  void require_fit(const Settings& model) const {
    const auto fits = [](bool is_count, std::int64_t own, std::int64_t other) {
      return is_count ? own <= other : own == other;
    };
    if (has_ids != (model.embedding > 0) || !fits(has_ids, inputs, model.inputs)) {
      file_.refuse("its x has {} {}, and the model takes {} {}", inputs, has_ids ? "ids" : "values",
                   model.inputs, model.embedding > 0 ? "ids" : "values");
    }
    if (target != model.target) file_.refuse("its y is of another kind than the model's");
    if (!fits(target == Target::classes, outputs, model.outputs)) {
      file_.refuse("its y needs {} outputs, and the model has {}", outputs, model.outputs);
    }
  }

  Episodes episodes;
  bool has_ids = false;
  Target target = Target::bits;
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;

 private:
  std::vector<std::int64_t> lengths_in(const NamedArrays& arrays, const Shape& x) const {
    if (!arrays.contains("lengths")) return std::vector<std::int64_t>(x[0], x[1]);
    const Array& given = arrays.at("lengths");
    if (given.shape() != Shape{x[0]} || !is_integer(given.dtype()) || min(given).item() < 1 ||
        max(given).item() > x[1]) {
      file_.refuse("lengths must be {} integers from 1 to {}", x[0], x[1]);
    }
    return given.to_vector<std::int64_t>();
  }

  /// Returns one more than the largest.
  std::int64_t require_range(const char* name, const Array& values, std::int64_t least,
                             std::int64_t most, std::int64_t sequence) const {
    const auto highest = max(values).item<std::int64_t>();
    if (min(values).item<std::int64_t>() < least || highest > most) {
      file_.refuse("{} of sequence {} is not within {} to {}", name, sequence, least, most);
    }
    return highest + 1;
  }

  Array input_of(const Array& x, std::int64_t sequence) {
    if (has_ids) {
      inputs = std::max(inputs, require_range("x", x, 0, kMostIds - 1, sequence));
      return x.astype(int32);
    }
    Array values = x.astype(float32).reshape({x.shape()[0], -1});
    inputs = values.shape()[1];
    if (!all(isfinite(values)).item<bool>()) {
      file_.refuse("x of sequence {} is not finite; mark padding with an array lengths", sequence);
    }
    return values;
  }

  Array target_of(const Array& y, std::int64_t length, std::int64_t sequence) {
    const Array given =
        y.ndim() == 0 ? y.reshape({1, 1}) : y[slice(0, length)].reshape({length, -1});
    const bool is_number = target == Target::numbers;
    const std::int64_t end =
        is_number
            ? 0
            : require_range("y", given, -1, target == Target::bits ? 1 : kMostIds - 1, sequence);
    outputs = std::max(outputs, target == Target::classes ? end : given.shape()[1]);
    Array due = is_number ? full({length, given.shape()[1]}, NAN, float32)
                          : full({length, given.shape()[1]}, -1, int32);
    due[slice(length - given.shape()[0])].assign(given);
    if (is_number && any(abs(due) == INFINITY).item<bool>()) {
      file_.refuse("y of sequence {} is infinite, or too large for float32", sequence);
    }
    return due;
  }

  io::Origin file_;
};

}  // namespace

Data read_sequences(const DataOptions& options, Settings& settings) {
  const SequenceFile training(options.path);
  const std::optional<SequenceFile> test =
      options.test_path.empty() ? std::nullopt : std::optional(SequenceFile(options.test_path));
  settings.inputs = std::max(training.inputs, test && training.has_ids ? test->inputs : 0);
  settings.target = training.target;
  settings.outputs =
      std::max(training.outputs, test && training.target == Target::classes ? test->outputs : 0);
  if (!training.has_ids || settings.embedding == 0) {
    settings.embedding = training.has_ids ? kDefaultEmbedding : 0;
  }
  if (test) test->require_fit(settings);
  Data data;
  add_split(data, settings, options.path, training.episodes,
            test ? std::optional(test->episodes) : std::nullopt);
  return data;
}

std::vector<TestSet> read_sequence_tests(const DataOptions& options, const Settings& settings) {
  const SequenceFile file(options.path);
  file.require_fit(settings);
  return {{options.path, file.episodes}};
}

}  // namespace catena::dnc_tool
