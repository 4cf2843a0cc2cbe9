#include "io/npy_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <vector>

#include "array/step_recording.h"
#include "catena/array/arithmetic.h"
#include "catena/array/reduction.h"

namespace catena::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::uint64_t kMaxHeaderBytes = 65535;
constexpr std::size_t kHeaderAlignment = 64;

/// The pickle of `numpy.ndarray((), "O")`, which holds None.
constexpr std::string_view kPickledNone =
    "\x80\x02"
    "cnumpy\nndarray\n)X\x01\0\0\0O\x86R."sv;

struct TypeCode {
  std::string_view code;
  /// A dtype of the same size.
  Dtype stored;
  Dtype result;
};

constexpr std::array<TypeCode, 12> kTypeCodes{{
    {"b1", uint8, bool_},
    {"i1", int8, int8},
    {"u1", uint8, uint8},
    {"i2", int16, int16},
    {"i4", int32, int32},
    {"i8", int64, int64},
    {"f2", float16, float16},
    {"f4", float32, float32},
    {"f8", float64, float64},
    {"u2", int16, int32},
    {"u4", int32, int64},
    {"u8", int64, int64},
}};

/// Parses the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  HeaderParser(const Origin& origin, std::string_view text) : origin_(origin), rest_(text) {}

  NpyHeader parse() {
    std::optional<std::string> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    list("{", "}", [&] {
      const std::string key = quoted();
      expect(":");
      if (key == "descr") {
        if (accept("[")) origin_.refuse("it holds records, not numbers");
        descr = quoted();
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        if (!*fortran_order) expect("False");
      } else if (key == "shape") {
        shape = lengths();
      } else {
        malformed("descr, fortran_order or shape");
      }
    });
    skip_space();
    if (!rest_.empty()) malformed("its end");
    if (!descr || !fortran_order || !shape) malformed("descr, fortran_order and shape");
    return {*descr, *fortran_order, *shape};
  }

 private:
  [[noreturn]] void malformed(std::string_view expected) const {
    origin_.refuse("its header is malformed: expected {}", expected);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(token);
  }

  template <class Item>
  void list(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string quoted() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    // Only printable ASCII, so that a message can show it.
    const auto* end = std::ranges::find_if(
        rest_, [&](char letter) { return letter == quote[0] || letter < ' ' || letter > '~'; });
    std::string text(rest_.begin(), end);
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  Shape lengths() {
    std::vector<std::int64_t> values;
    list("(", ")", [&] {
      skip_space();
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), values.emplace_back());
      if (error != std::errc()) malformed("a length of 64 bits");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2's long integers
    });
    return checked_shape(origin_, values);
  }

  const Origin& origin_;
  std::string_view rest_;
};

/// Undoes the reading of unsigned integers as signed ones of the same size.
Array widen_unsigned(const Origin& origin, const Array& stored, Dtype result) {
  if (stored.dtype() == int64) {
    if (any(stored < 0).item<bool>()) origin.refuse("it holds integers too large for int64");
    return stored;
  }
  const Array wide = stored.astype(result);
  return where(wide < 0, wide + (std::int64_t{1} << 8 * item_size(stored.dtype())), wide);
}

std::string descr_of(Dtype dtype) {
  const char order = std::endian::native == std::endian::little ? '<' : '>';
  const auto* type = std::ranges::find(kTypeCodes, dtype, &TypeCode::result);
  return fmt::format("{}{}", item_size(dtype) == 1 ? '|' : order, type->code);
}

std::string header_for(const std::string& descr, const Shape& shape) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", descr,
                                 to_string(shape));
  const std::size_t unpadded = kMagic.size() + 4 + text.size() + 1;
  text.append((kHeaderAlignment - unpadded % kHeaderAlignment) % kHeaderAlignment, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xFF),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + version_and_length + text;
}

}  // namespace

NpyHeader read_npy_header(Source& source) {
  const Origin& origin = source.origin();
  std::string text(kMagic.size(), ' ');
  source.read("header", text.data(), text.size());
  if (text.starts_with("PK")) origin.refuse("it is a zip archive; read it with load_npz");
  if (text != kMagic) origin.refuse("it is not a .npy file");
  const std::uint64_t major = source.read_number("header", 1, std::endian::little);
  const std::uint64_t minor = source.read_number("header", 1, std::endian::little);
  if (major < 1 || major > 3 || minor != 0) {
    origin.refuse("its format version {}.{} is unknown", major, minor);
  }
  const std::uint64_t length =
      source.read_number("header", major == 1 ? 2 : 4, std::endian::little);
  if (length > kMaxHeaderBytes) {
    origin.refuse("its header has {} bytes, and the limit is {}", length, kMaxHeaderBytes);
  }
  text.resize(length);
  source.read("header", text.data(), text.size());
  return HeaderParser(origin, text).parse();
}

Array read_npy_data(Source& source, const NpyHeader& header) {
  std::string_view code = header.descr;
  std::endian order = std::endian::native;
  if (code.starts_with('<')) order = std::endian::little;
  if (code.starts_with('>')) order = std::endian::big;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.starts_with('O')) source.origin().refuse("it holds pickled objects, which are not read");
  const auto* type = std::ranges::find(kTypeCodes, code, &TypeCode::code);
  if (type == kTypeCodes.end()) {
    source.origin().refuse("its type '{:.32}' is not bool, an integer or a float of up to 64 bits",
                           header.descr);
  }

  Shape shape = header.shape;
  if (header.fortran_order) {
    for (int axis = 0; axis < shape.ndim(); ++axis) shape[axis] = header.shape.at(-1 - axis);
  }
  Array array = source.read_array(shape, type->stored, order);
  if (header.fortran_order) array = array.T().contiguous();
  if (code[0] == 'u' && type->stored != uint8) {
    return widen_unsigned(source.origin(), array, type->result);
  }
  return array.astype(type->result);
}

NpyBytes::NpyBytes(const Array& array) {
  if (array.defined()) {
    check_host_access("save", array);
    array_ =
        array.to(Device()).astype(array.dtype() == bfloat16 ? float32 : array.dtype()).contiguous();
    header_ = header_for(descr_of(array_.dtype()), array_.shape());
  } else {
    header_ = header_for("|O", {});
  }
}

std::string_view NpyBytes::data() const {
  if (!array_.defined()) return kPickledNone;
  return {static_cast<const char*>(array_.raw_data()),
          static_cast<std::size_t>(array_.size() * item_size(array_.dtype()))};
}

}  // namespace catena::io
