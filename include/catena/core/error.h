#pragma once

#include <stdexcept>

namespace catena {

/// The base of every exception that Catena throws. A message starts with the function's name.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shapes that do not fit together, or a shape past the limits.
struct ShapeError : Error {
  using Error::Error;
};

/// A dtype that the function does not take, or two that differ.
struct DtypeError : Error {
  using Error::Error;
};

/// An axis that is out of range or repeated.
struct AxisError : Error {
  using Error::Error;
};

/// An index, id or label that is out of range.
struct IndexError : Error {
  using Error::Error;
};

/// Any other bad argument.
struct ValueError : Error {
  using Error::Error;
};

/// A backward pass that cannot be right: a saved value was changed or released.
struct GraphError : Error {
  using Error::Error;
};

/// A step that static_graph cannot replay, or whose replay differs from running it.
struct RecordingError : Error {
  using Error::Error;
};

/// Debug mode found a NaN.
struct NanError : Error {
  using Error::Error;
};

/// An allocation that the host or a GPU cannot serve.
struct OutOfMemoryError : Error {
  using Error::Error;
};

/// A device that is missing or has failed, or two that differ.
struct DeviceError : Error {
  using Error::Error;
};

/// Ranks that are out of step or have ended, or MPI that is missing.
struct DistributedError : Error {
  using Error::Error;
};
/// A file that cannot be read or written, is damaged, or does not fit its target.
struct FileError : Error {
  using Error::Error;
};

}  // namespace catena
