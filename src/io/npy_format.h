#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "catena/array/array.h"
#include "io/source.h"
#include "io/stored_type.h"

// The .npy format, for a file of its own or a member of an archive.
namespace catena::io {

struct NpyHeader {
  /// Chainer writes a value that it lacks as one Python object.
  bool marks_no_value() const { return descr == "|O" && shape.ndim() == 0; }
  static NpyHeader of_no_value() { return {.descr = "|O", .shape = {}}; }

  std::string descr;
  bool fortran_order = false;
  Shape shape;
};

NpyHeader read_npy_header(Source& source);
/// Refuses a type that is not a number.
const StoredType& npy_type(const Origin& origin, const NpyHeader& header);
/// The array that follows the header, row-major.
Array read_npy_data(Source& source, const NpyHeader& header);

/// Whether the elements are strings, of Unicode or of bytes.
bool holds_npy_text(const NpyHeader& header);
/// Those strings, row-major. Unicode becomes UTF-8.
std::vector<std::string> read_npy_text(Source& source, const NpyHeader& header);

/// Refuses what follows a header that `marks_no_value`, unless its bytes spell Python's None.
void read_npy_none(Source& source);

/// The bytes of a .npy file, in two pieces.
class NpyBytes {
 public:
  /// An array that is not `defined()` gives Chainer's mark for no value.
  explicit NpyBytes(const Array& array);

  std::string_view header() const { return header_; }
  std::string_view data() const;

 private:
  Array array_;
  std::string header_;
};

}  // namespace catena::io
