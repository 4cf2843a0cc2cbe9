#include "io/stored_type.h"

#include <algorithm>

#include "catena/array/arithmetic.h"
#include "catena/array/reduction.h"

namespace catena::io {

const StoredType& stored_type_of(Dtype dtype) {
  return *std::ranges::find(kStoredTypes, dtype, &StoredType::dtype);
}

Array decode_stored(const Origin& origin, const Array& bits, const StoredType& type) {
  Array values = bits.astype(type.dtype);
  if (!type.is_wide_unsigned()) return values;
  if (type.bits != int64) {
    return where(values < 0, values + (std::int64_t{1} << 8 * item_size(type.bits)), values);
  }
  if (any(values < 0).item<bool>()) origin.refuse("it holds integers too large for int64");
  return values;
}

std::string_view element_bytes(const Array& array) {
  return {static_cast<const char*>(array.raw_data()),
          static_cast<std::size_t>(array.size() * item_size(array.dtype()))};
}

}  // namespace catena::io
