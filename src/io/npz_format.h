#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "catena/io/numpy.h"
#include "io/npy_format.h"

struct zip;

// The .npz format: a zip archive of .npy files.
namespace catena::io {

struct DiscardArchive {
  void operator()(zip* archive) const;
};

class NpzReader {
 public:
  explicit NpzReader(Origin file);

  /// The position of each array by its key. Members that are not .npy files are left out.
  const std::map<std::string, std::uint64_t>& members() const { return members_; }
  /// The names of those.
  std::vector<std::string> other_members() const;

  /// Gives `use` a member's header and the bytes after it, then reads on and checks the CRC.
  void visit(const std::string& key,
             const std::function<void(Source&, const NpyHeader&)>& use) const;

  /// Reads a member through and checks its CRC. `wanted` sees the header before anything is
  /// allocated; if it returns false the result is not `defined()`.
  Array read(const std::string& key,
             const std::function<bool(const Origin&, const NpyHeader&)>& wanted) const;

 private:
  Origin file_;
  std::unique_ptr<zip, DiscardArchive> archive_;
  std::map<std::string, std::uint64_t> members_;
};

/// An array that is not `defined()` gives Chainer's mark for no value.
void write_npz(const Origin& file, const NamedArrays& arrays, const SaveOptions& options);

}  // namespace catena::io
