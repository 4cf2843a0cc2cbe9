#pragma once

#include <optional>

#include "catena/array/array.h"
#include "interpreter.h"

// Arrays of NumPy and CuPy, shared in both directions without a copy.
namespace catena::python {

void import_numpy();

bool is_numpy_array(nb::handle object);
/// Whether its elements are aligned, and in this machine's byte order.
bool is_usable_in_place(nb::handle numpy_array);
/// Such as `numpy.float32(1)`.
bool is_numpy_scalar(nb::handle object);

/// What static_graph makes of an array from Python while it records.
enum class Lifetime : std::uint8_t {
  /// It may have been made inside the step, and is then data of the plan.
  unknown,
  /// It outlasts the step, as whatever is written does.
  lasting,
  /// Not recorded at all.
  outside,
};

/// A view of a NumPy or CuPy array, or nothing for another object. The Array is not `defined()` if
/// the dtype or the number of axes has no counterpart. What is not usable in place is copied.
std::optional<Array> borrow_array(nb::handle object, Lifetime lifetime = Lifetime::unknown);

/// `numpy.asarray`, with unsigned integers widened. Throws for any other dtype that we lack.
Array convert_array(const char* function, nb::handle object);

/// Throws DtypeError or ShapeError, saying why the library cannot use this array.
[[noreturn]] void refuse_array(const char* function, nb::handle object);

/// Whether the array came from Python without leave to write.
bool is_read_only(const Array& array);

/// A NumPy or CuPy view. An array that came from one gives that very object back.
nb::object export_array(const Array& array);

/// For CuPy: a DLPack capsule of an array that `export_array` has passed to the bridge.
nb::object dlpack_capsule(nb::handle memory);

nb::object export_dtype(Dtype dtype);
Dtype convert_dtype(const char* function, nb::handle object);

}  // namespace catena::python
