#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "catena/io/snapshot.h"
#include "catena/training/progress.h"

namespace catena {

/// When an extension runs after an update. Within a stage they run as they were added.
enum class Stage : std::uint8_t {
  /// Measures the model. An entry of the log follows.
  evaluate,
  /// Acts on the new entry. What it reports joins that entry, or else the next.
  react,
  /// Shows or stores the log, which is now complete. The snapshot follows.
  show,
};

/// Any callable that takes a `Progress&` or nothing. It may also have:
/// - `static constexpr Stage kStage`, if it is not `Stage::react`;
/// - `start(Progress&)` and `finish(Progress&)`, which run before the first update and at the end;
/// - `before_snapshot(Progress&)`, which runs before each and at the end, and may throw to stop it;
/// - `serialize(Serializer&)`, for state that must resume.
///
/// It is moved in, unless it comes as `std::ref(extension)`. Copies are the same extension.
class Extension {
 public:
  template <class F>
  requires(!std::same_as<F, Extension> && (std::invocable<F&, Progress&> || std::invocable<F&>))
      Extension(F function) {
    const auto own = std::make_shared<F>(std::move(function));
    owner_ = own;
    adopt(*own);
  }

  /// Its stage, and its five functions, which do nothing where it has none.
  Stage stage() const { return stage_; }
  void operator()(Progress& progress) const { call_(progress); }
  void start(Progress& progress) const { start_(progress); }
  void finish(Progress& progress) const { finish_(progress); }
  void before_snapshot(Progress& progress) const { before_snapshot_(progress); }
  void serialize(Serializer& state) const { serialize_(state); }

 private:
  template <class F>
  void adopt(std::reference_wrapper<F>& function) {
    adopt(function.get());
  }

  template <class F>
  void adopt(F& function) {
    if constexpr (requires { F::kStage; }) stage_ = F::kStage;
    if constexpr (std::invocable<F&, Progress&>) {
      call_ = [&function](Progress& progress) { function(progress); };
    } else {
      call_ = [&function](Progress& /*progress*/) { function(); };
    }
    if constexpr (requires(Progress & progress) { function.start(progress); }) {
      start_ = [&function](Progress& progress) { function.start(progress); };
    }
    if constexpr (requires(Progress & progress) { function.finish(progress); }) {
      finish_ = [&function](Progress& progress) { function.finish(progress); };
    }
    if constexpr (requires(Progress & progress) { function.before_snapshot(progress); }) {
      before_snapshot_ = [&function](Progress& progress) { function.before_snapshot(progress); };
    }
    if constexpr (Serializable<F>) {
      serialize_ = [&function](Serializer& state) { function.serialize(state); };
    }
  }

  std::shared_ptr<void> owner_;
  Stage stage_ = Stage::react;
  std::function<void(Progress&)> call_;
  std::function<void(Progress&)> start_ = [](Progress& /*progress*/) {};
  std::function<void(Progress&)> finish_ = start_;
  std::function<void(Progress&)> before_snapshot_ = start_;
  std::function<void(Serializer&)> serialize_ = [](Serializer& /*state*/) {};
};

}  // namespace catena
