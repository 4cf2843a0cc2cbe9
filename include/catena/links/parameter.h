#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "catena/autograd/variable.h"
#include "catena/links/initializers.h"

namespace catena {

/// A leaf of floats that a link owns and an optimizer updates. Copies are the same parameter, so
/// `decoder.W = encoder.W` ties two weights. It is not `defined()` until it has a shape.
class Parameter : public Variable {
 public:
  /// Shares the array.
  explicit Parameter(const Array& value);
  /// Waits for a shape of any kind.
  explicit Parameter(Initializer initializer, Dtype dtype = config().dtype);
  /// A length of -1 is not known yet. Without one, the parameter gets its value at once.
  Parameter(Initializer initializer, const Shape& shape, Dtype dtype = config().dtype);
  // Without this one, `{}` would be taken for a dtype.
  Parameter(Initializer initializer, std::initializer_list<std::int64_t> shape,
            Dtype dtype = config().dtype)
      : Parameter(std::move(initializer), Shape(shape), dtype) {}
  // There is no move, so a Parameter is never left empty.
  Parameter(const Parameter&) = default;
  Parameter& operator=(const Parameter& other);
  ~Parameter() = default;

  /// Whether it has a value. Unlike `defined()`, it is safe while another thread initialises it.
  bool is_initialized() const;
  /// Gives it a value from its initializer unless it has one, and is safe on several threads at
  /// once. Throws ShapeError if it has no value and the shape does not fit.
  void initialize(const Shape& shape);

  /// Whether this is its shape or, if it has none yet, one that it can take.
  bool fits(const Shape& shape) const;
  /// It has these before it has a shape. The device starts as `config().device`.
  Dtype dtype() const;
  Device device() const;

  /// Optimizers leave a parameter alone while its update is disabled. It still gets a gradient.
  void disable_update() const;
  void enable_update() const;
  bool update_enabled() const;

 private:
  friend struct LinkAccess;
  struct State;
  std::shared_ptr<State> state_;
};

/// A list of parameters.
using Parameters = std::vector<Parameter>;

}  // namespace catena
