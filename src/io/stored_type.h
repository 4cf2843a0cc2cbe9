#pragma once

#include <array>
#include <string>
#include <string_view>

#include "catena/array/array.h"
#include "io/file.h"

// The types of number that files hold, and the dtypes that they become.
namespace catena::io {

struct StoredType {
  bool is_wide_unsigned() const { return numpy_code.starts_with('u') && bits != uint8; }
  /// NumPy's: "uint16".
  std::string name() const { return is_wide_unsigned() ? "u" + to_string(bits) : to_string(dtype); }

  /// Empty if NumPy lacks the type.
  std::string_view numpy_code;
  std::string_view safetensors_code;
  /// A dtype of the same size, as which the bytes are read.
  Dtype bits;
  Dtype dtype;
};

/// The first row of a dtype is the one that it is written as.
inline constexpr std::array<StoredType, 13> kStoredTypes{{
    {"b1", "BOOL", uint8, bool_},
    {"i1", "I8", int8, int8},
    {"u1", "U8", uint8, uint8},
    {"i2", "I16", int16, int16},
    {"i4", "I32", int32, int32},
    {"i8", "I64", int64, int64},
    {"f2", "F16", float16, float16},
    {"", "BF16", bfloat16, bfloat16},
    {"f4", "F32", float32, float32},
    {"f8", "F64", float64, float64},
    {"u2", "U16", int16, int32},
    {"u4", "U32", int32, int64},
    {"u8", "U64", int64, int64},
}};

const StoredType& stored_type_of(Dtype dtype);

/// The values of an array that was read as `type.bits`.
Array decode_stored(const Origin& origin, const Array& bits, const StoredType& type);

/// The elements of a row-major array on the CPU.
std::string_view element_bytes(const Array& array);

}  // namespace catena::io
