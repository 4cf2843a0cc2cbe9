#include "io/npy_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <optional>
#include <vector>

#include "array/step_recording.h"
#include "catena/array/creation.h"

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

/// The type without its byte order: "f4".
std::string_view code_of(const NpyHeader& header) {
  return std::string_view(header.descr).substr(header.descr.find_first_of("<>|=") == 0 ? 1 : 0);
}

std::endian order_of(const NpyHeader& header) {
  if (header.descr.starts_with('<')) return std::endian::little;
  return header.descr.starts_with('>') ? std::endian::big : std::endian::native;
}

[[noreturn]] void refuse_pickle(const Origin& origin) {
  origin.refuse("it holds pickled objects, which are not read");
}

/// Puts the elements, which lie in the order of the file, into the header's shape, row-major.
Array arranged(const Array& elements, const NpyHeader& header) {
  if (!header.fortran_order) return elements.reshape(header.shape);
  Shape reversed = header.shape;
  for (int axis = 0; axis < reversed.ndim(); ++axis) reversed[axis] = header.shape.at(-1 - axis);
  return elements.reshape(reversed).T().contiguous();
}

std::string utf8_of(const Origin& origin, const std::u32string& text) {
  try {
    return std::filesystem::path(text).string();
  } catch (const std::filesystem::filesystem_error&) {
    origin.refuse("its text is not Unicode");
  }
}

/// Skips the instruction by which a pickle may number the object before it.
std::string_view without_memo(std::string_view pickle) {
  if (pickle.starts_with('\x94')) return pickle.substr(1);
  return pickle.size() >= 2 && pickle[0] == 'q' ? pickle.substr(2) : pickle;
}

std::string descr_of(Dtype dtype) {
  const char order = std::endian::native == std::endian::little ? '<' : '>';
  return fmt::format("{}{}", item_size(dtype) == 1 ? '|' : order, stored_type_of(dtype).numpy_code);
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

const StoredType& npy_type(const Origin& origin, const NpyHeader& header) {
  const std::string_view code = code_of(header);
  if (code.starts_with('O')) refuse_pickle(origin);
  const auto* type = std::ranges::find(kStoredTypes, code, &StoredType::numpy_code);
  if (code.empty() || type == kStoredTypes.end()) {
    origin.refuse("its type '{:.32}' is not bool, an integer or a float of up to 64 bits",
                  header.descr);
  }
  return *type;
}

Array read_npy_data(Source& source, const NpyHeader& header) {
  const StoredType& type = npy_type(source.origin(), header);
  const Array bits = source.read_array(header.shape, type.bits, order_of(header));
  return decode_stored(source.origin(), arranged(bits, header), type);
}

bool holds_npy_text(const NpyHeader& header) { return code_of(header).find_first_of("US") == 0; }

std::vector<std::string> read_npy_text(Source& source, const NpyHeader& header) {
  const Origin& origin = source.origin();
  const std::string_view code = code_of(header);
  std::int64_t width = 0;
  const auto [end, error] = std::from_chars(code.data() + 1, code.data() + code.size(), width);
  if (end != code.data() + code.size() || width < 1) {
    origin.refuse("its type '{:.32}' has no length", header.descr);
  }
  const std::int64_t count = header.shape.elements();
  const bool is_unicode = code[0] == 'U';
  const Array letters = source.read_array(checked_shape(origin, std::array{count, width}),
                                          is_unicode ? int32 : uint8, order_of(header));
  std::vector<std::string> texts;
  const Array positions = arranged(arange(count, int64, Device()), header);
  for (const std::int64_t position : positions.to_vector<std::int64_t>()) {
    if (is_unicode) {
      const std::int32_t* first = letters.data<std::int32_t>() + position * width;
      texts.push_back(utf8_of(origin, {first, first + width}));
    } else {
      texts.emplace_back(element_bytes(letters).substr(position * width, width));
    }
    texts.back().erase(texts.back().find_last_not_of('\0') + 1);
  }
  return texts;
}

void read_npy_none(Source& source) {
  // NumPy's pickle of one object ends with the list of its elements, here [None].
  constexpr std::uint64_t kMostBytes = 256;
  if (source.remaining() > kMostBytes) refuse_pickle(source.origin());
  std::string pickle(source.remaining(), ' ');
  source.read("data", pickle.data(), pickle.size());
  if (pickle == kPickledNone) return;
  const std::string_view list =
      without_memo(std::string_view(pickle).substr(pickle.rfind(']') + 1));
  if (!list.starts_with("Nat") || without_memo(list.substr(3)) != "b.") {
    refuse_pickle(source.origin());
  }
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
  return element_bytes(array_);
}

}  // namespace catena::io
