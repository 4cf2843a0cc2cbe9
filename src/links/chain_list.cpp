#include "catena/links/chain_list.h"

#include "core/fail.h"

namespace catena {

std::size_t detail::list_position(const char* function, std::int64_t index, std::size_t size) {
  const auto length = static_cast<std::int64_t>(size);
  if (index < -length || index >= length) {
    fail<IndexError>(function, "index {} is out of range for a length of {}", index, size);
  }
  return static_cast<std::size_t>(index < 0 ? index + length : index);
}

}  // namespace catena
