#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "catena/array/array.h"

namespace catena {

class Serializer;

/// Values by name: "main/loss".
using Observation = std::map<std::string, double>;

/// Running means by name, in float64. A GPU's values stay there until they are read.
class Summary {
 public:
  /// Of an array the mean counts, and an empty one does not. Throws ValueError for a weight that
  /// is not positive, and for the log's own names: "epoch", "iteration" and "elapsed_time".
  void add(std::string_view name, double value, double weight = 1);
  void add(std::string_view name, const Array& value, double weight = 1);

  /// Of what was added since `restart`.
  Observation means() const;
  /// The total weight behind each of those.
  Observation weights() const;
  /// The last value of each name, from before `restart` too.
  Observation latest() const;
  /// Starts the means afresh.
  void restart();
  /// For a Snapshot.
  void serialize(Serializer& state);

 private:
  /// On the host, or in the array if that is defined.
  struct Number {
    double host = 0;
    Array device = {};
    double read() const { return device.defined() ? device.item() : host; }
  };
  struct Sum {
    Number total;
    Number last;
    double weight = 0;
  };
  Sum& sum_for(std::string_view name, double weight);

  std::map<std::string, Sum, std::less<>> sums_;
};

/// While it lives, what this thread gives to `report` goes into the summary, with the prefix before
/// each name. Only the innermost scope gets it.
class [[nodiscard]] ReportScope {
 public:
  explicit ReportScope(Summary& summary, std::string prefix = {}, double weight = 1);
  ReportScope(const ReportScope&) = delete;
  ReportScope& operator=(const ReportScope&) = delete;
  ~ReportScope();

  /// Whether "loss" has been reported in this scope.
  bool has_loss() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace catena
