#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "catena/data/iterator.h"
#include "catena/training/batch_function.h"
#include "catena/training/extension.h"
#include "catena/training/trigger.h"

namespace catena {

struct TrainerOptions {
  /// When the run ends. It also ends with an iterator that does not repeat.
  Trigger stop = epochs(1);
  /// The folder for `log.jsonl`, `report.html` and the snapshots. If empty, nothing is written.
  std::string out = "result";
  /// When the log gets an entry, besides after each evaluation. By default at each epoch, or in a
  /// run without an iterator at each 100 iterations.
  std::optional<Trigger> log = {};
  /// When to take a snapshot, besides at the end and on Ctrl-C or SIGTERM.
  Trigger snapshot = seconds(600);
  /// How many to keep. With 0, or if `keep` was never called, none is taken.
  std::int64_t keep_snapshots = 3;
};

/// The loop around a training step: it draws batches, calls the updater and the extensions, logs
/// what they report, and can stop and go on to the same bits.
///
///     Trainer trainer(batches, step, {.stop = epochs(10)});
///     trainer.keep("main", adam);
///     trainer.extend(PrintReport());
///     trainer.resume();
///     trainer.run();
///
/// It refers to the iterator and to what it keeps, which must outlive it.
class Trainer {
 public:
  /// The updater gets each batch, and its reports go under "main/". One that takes nothing draws
  /// from the iterator itself.
  Trainer(Iterator& batches, BatchFunction updater, TrainerOptions options);
  /// For an updater that takes nothing and makes its own data.
  Trainer(BatchFunction updater, TrainerOptions options);
  Trainer(Trainer&& other) noexcept;
  Trainer& operator=(Trainer&& other) noexcept;
  ~Trainer();

  /// Puts into the snapshots an optimizer and its link, a link, or anything else that a Serializer
  /// takes. The link's keys start with "updater/model:NAME/", as Chainer's do.
  template <class T>
  void keep(const std::string& name, T& object) {
    if constexpr (std::derived_from<T, Link> || std::derived_from<T, Optimizer> ||
                  std::same_as<T, LBFGS>) {
      keep_model(name, object);
    } else {
      keep_other([name, &object](Serializer& state) { state["kept"](name, object); });
    }
  }

  /// Runs an extension after each update at which the trigger fires. By default that is every
  /// update, but for an evaluation each epoch, or without an iterator each 100 iterations.
  void extend(Extension extension, std::optional<Trigger> trigger = {});

  /// Loads the newest good snapshot in `out`, or returns false if there is none. Call it after
  /// `keep` and `extend`. Throws FileError, and then nothing has changed.
  bool resume();
  /// Trains until the stop trigger fires. Unless it has resumed, it first moves the files of an
  /// earlier run to a folder `earlier_N` in `out`. On Ctrl-C or SIGTERM it takes a snapshot and
  /// ends the process. It can be called once.
  const Progress& run();

  /// How far it is, with the log.
  const Progress& progress() const;
  /// All of its state, to save or load under a name of your own.
  const Snapshot& snapshot() const;

 private:
  void keep_model(const std::string& name, Link& link);
  void keep_model(const std::string& name, Optimizer& optimizer);
  void keep_model(const std::string& name, LBFGS& optimizer);
  void keep_other(std::function<void(Serializer&)> list);

  struct Impl;
  Impl& impl() const;
  std::unique_ptr<Impl> impl_;
};

}  // namespace catena
