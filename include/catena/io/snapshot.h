#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "catena/io/numpy.h"
#include "catena/links/link.h"

namespace catena {

class ExponentialMovingAverage;
class LBFGS;
class Optimizer;

namespace detail {
struct StateList;
}

class Serializer;

/// An object that can list its state.
template <class T>
concept Serializable = requires(T& object, Serializer& state) {
  object.serialize(state);
};

/// Takes the list of an object's state. One function serves both saving and loading:
///
///     void serialize(Serializer& s) { s("best", best_); s("inner", inner_); }
///
/// It only notes where the values are. A load writes to them afterwards, once all have passed its
/// checks, so name members, not local copies. A key that is given twice throws ValueError.
class Serializer {
 public:
  /// Numbers and text.
  void operator()(const std::string& key, std::int64_t& value);
  void operator()(const std::string& key, int& value);
  void operator()(const std::string& key, double& value);
  void operator()(const std::string& key, bool& value);
  void operator()(const std::string& key, std::string& value);
  /// Lists, which take the saved length.
  void operator()(const std::string& key, std::vector<std::int64_t>& values);
  void operator()(const std::string& key, std::vector<double>& values);
  /// An array, defined or not. A load rebinds it, with the saved shape and dtype, on the device
  /// that it had or else on `config().device`.
  void operator()(const std::string& key, Array& value);
  void operator()(const std::string& key, const CarriedState& state);
  /// Parameters, persistent values, carried state, and which parameters are frozen.
  void operator()(const std::string& key, Link& link);
  /// What `save` writes of these, and the hyperparameters of the built-in rules. Not their link.
  void operator()(const std::string& key, Optimizer& optimizer);
  void operator()(const std::string& key, LBFGS& optimizer);
  void operator()(const std::string& key, ExponentialMovingAverage& average);
  /// Any object with a `serialize`, whose keys go below this one.
  template <Serializable T>
  void operator()(const std::string& key, T& object) {
    Serializer inner = (*this)[key];
    object.serialize(inner);
  }

  /// A number that a load refuses unless it is from `least` to `most`.
  void bounded(const std::string& key, std::int64_t& value, std::int64_t least, std::int64_t most);
  /// A setting that is saved, and that a load refuses unless it is the same.
  void expect(const std::string& key, std::int64_t value);
  /// Text in a form of the object's own. `parse` changes nothing: it throws Error for bad text, or
  /// returns what will store the result.
  void text(const std::string& key, std::function<std::string()> write,
            std::function<std::function<void()>(const std::string&)> parse);
  /// Runs when a load has stored everything. It must not throw.
  void after_load(std::function<void()> function);

  /// A serializer whose keys go below this one.
  Serializer operator[](const std::string& key) const;

 private:
  friend struct detail::StateList;
  Serializer(detail::StateList& list, std::string prefix)
      : list_(&list), prefix_(std::move(prefix)) {}

  detail::StateList* list_;
  std::string prefix_;
};

/// All that a run needs to go on to the same bits: the objects that it is given, and the random
/// stream. It refers to them, so they must outlive it and stay where they are.
///
///     Snapshot state;
///     state.add("model", net).add("adam", adam).add("batches", batches).add("step", step);
///     state.save("run.npz");  // later: state.load("run.npz");
class Snapshot {
 public:
  /// Anything that a Serializer takes.
  template <class T>
  Snapshot& add(std::string key, T& object) {
    parts_.emplace_back([key = std::move(key), &object](Serializer& all) { all(key, object); });
    return *this;
  }

  /// Writes an .npz file as `save_npz` does: whole and synced, or not at all.
  void save(const std::string& path, const SaveOptions& options = {}) const;
  /// Checks the version, the checksums and every name, shape and dtype, and only then changes the
  /// objects. Throws FileError.
  void load(const std::string& path) const;

 private:
  std::vector<std::function<void(Serializer&)>> parts_;
};

}  // namespace catena
