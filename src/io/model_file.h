#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "io/npz_format.h"
#include "io/safetensors_format.h"

// A file of `save` and `load`: arrays under keys such as "l1/W", in .npz or safetensors.
namespace catena::io {

/// Safetensors has no mark for a parameter without a shape, so its key goes into the metadata,
/// after this.
inline constexpr std::string_view kUnsetPrefix = "catena.unset:";

/// Knows the format by the content.
class ModelReader {
 public:
  explicit ModelReader(Origin file);

  /// As the file spells them.
  const std::set<std::string>& keys() const { return keys_; }
  /// The file may spell a key with dots: "l1.W".
  bool contains(const std::string& key) const;

  /// As `NpzReader::read`. The result is never a view of the file.
  Array read(const std::string& key,
             const std::function<bool(const Origin&, const NpyHeader&)>& wanted) const;

 private:
  Origin file_;
  std::optional<NpzReader> npz_;
  std::optional<SafetensorsReader> safetensors_;
  std::set<std::string> keys_;
};

std::string with_dots(std::string key);

/// Writes safetensors if the name ends in ".safetensors", and otherwise .npz. Arrays need not be
/// `defined()`.
void write_model(const Origin& file, NamedArrays arrays, const SaveOptions& options,
                 Metadata metadata = {});

}  // namespace catena::io
