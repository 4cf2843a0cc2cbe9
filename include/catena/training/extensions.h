#pragma once

#include <memory>
#include <string>
#include <utility>

#include "catena/data/iterator.h"
#include "catena/links/link.h"
#include "catena/optimizers/schedules.h"
#include "catena/training/batch_function.h"
#include "catena/training/extension.h"

// Extensions that measure or steer a model. Each refers to what it is given, which must outlive it.
namespace catena {

struct EvaluatorOptions {
  /// What stands before each name in the log.
  std::string prefix = "validation/main/";
};

/// Calls the function on every batch, in test mode and without a graph, and averages what it
/// reports. Unlike Chainer's, it weights each batch by its size.
class Evaluator {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::evaluate;

  /// Throws ValueError for an iterator that repeats.
  Evaluator(Iterator& batches, BatchFunction function, EvaluatorOptions options = {});

  /// The means, by their names without the prefix.
  Observation evaluate() const;
  /// Reports them, with it.
  void operator()(Progress& progress) const;

 private:
  friend struct EvaluatorAccess;

  Iterator* batches_;
  BatchFunction function_;
  EvaluatorOptions options_;
};

struct ValueShiftOptions {
  /// Give the schedule the number of whole epochs, not of updates.
  bool per_epoch = false;
  /// If not empty, the value that each update used is reported under this name.
  std::string name = {};
};

/// Keeps a number on a schedule: `ValueShift(sgd.hyperparam().lr, schedules::Step(0.1, 0.5, 10))`.
class ValueShift {
 public:
  ValueShift(double& value, schedules::Schedule schedule, ValueShiftOptions options = {})
      : value_(&value), schedule_(std::move(schedule)), options_(std::move(options)) {}

  /// Both set it for the next update.
  void start(const Progress& progress) const;
  void operator()(Progress& progress) const;

 private:
  double* value_;
  schedules::Schedule schedule_;
  ValueShiftOptions options_;
};

/// Throws NanError, before the next snapshot, if a loss that was reported is NaN or infinite. With
/// a link, it checks the parameters too at each entry and snapshot. On a GPU each check waits.
class FailOnNonNumber {
 public:
  FailOnNonNumber() = default;
  explicit FailOnNonNumber(const Link& model) : model_(&model) {}

  void operator()(const Progress& progress) const;
  /// Checks the parameters.
  void before_snapshot(const Progress& progress) const;

 private:
  const Link* model_ = nullptr;
};

/// The graph behind the outputs in Graphviz's language: a box with the label of each function, and
/// an oval for each leaf, with its shape and, if it is one of these parameters, its name.
std::string to_dot(const Variables& outputs, const std::vector<NamedParameter>& names = {});

/// Writes that for the first backward pass after its construction, under `static_graph` too.
class DumpGraph {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::show;

  explicit DumpGraph(std::string path);
  /// With the names of the link's parameters.
  DumpGraph(std::string path, const Link& model);

  /// Writes the file, once there has been such a pass.
  void operator()();

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace catena
