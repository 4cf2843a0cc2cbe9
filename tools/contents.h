#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catena/array/index.h"
#include "catena/data/table.h"
#include "catena/io/safetensors.h"
#include "data/table_numbers.h"
#include "io/file.h"

// All that a file of any format holds.
namespace catena::command {

/// One array.
struct Member {
  /// `unset` is a parameter that was saved before it had a shape.
  enum class Kind : std::uint8_t { numbers, text, unset };

  std::string name;
  Kind kind = Kind::unset;
  /// The file's, which may be one that Catena widens: "uint16". It is "str" for text.
  std::string dtype = {};
  Shape shape = {};
  /// Row-major.
  Array numbers = {};
  std::vector<std::string> texts = {};
};

Member member_of(const std::string& name, const Array& numbers);

struct Contents {
  /// For people.
  std::string format;
  /// Without names there is one member, or else a table.
  bool has_names = false;
  std::vector<Member> members = {};
  /// The files in an archive that are not arrays.
  std::vector<std::string> other_files = {};
  Metadata metadata = {};
  std::optional<Table> table = {};
};

/// Knows the format by the content, and reads and checks everything.
Contents read_contents(const io::Origin& file, const TableOptions& options);

/// Calls `use` with each element as a T, converting few at a time, since the array may be a view of
/// a file that is larger than the memory.
template <class T, class Use>
void for_each_element(const Array& numbers, const Use& use) {
  constexpr std::int64_t kAtATime = 1 << 14;
  const Array flat = numbers.reshape({numbers.size()});
  for (std::int64_t start = 0; start < flat.size(); start += kAtATime) {
    const Array part = flat[slice(start, std::min(start + kAtATime, flat.size()))];
    for (const T value : part.to_vector<T>()) use(value);
  }
}

}  // namespace catena::command
