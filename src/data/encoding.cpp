#include "data/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

namespace catena::data {

std::int64_t Utf8Text::last_line() const {
  return 1 + std::max(std::count(text.begin(), text.end(), '\n'),
                      std::count(text.begin(), text.end(), '\r'));
}

std::optional<Utf8Text> to_utf8(std::string bytes, const std::string& encoding,
                                std::size_t most_bytes) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return {};
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  Utf8Text result;
  result.text.reserve(std::min(bytes.size(), most_bytes));
  std::array<char, 1 << 14> piece{};
  char* in = bytes.data();
  // A last call without input gives what the converter has held back.
  for (std::size_t left = bytes.size(), before = 1;
       before != 0 && result.is_whole && result.text.size() <= most_bytes;) {
    before = left;
    char* out = piece.data();
    std::size_t room = piece.size();
    result.is_whole =
        iconv(opened, left == 0 ? nullptr : &in, &left, &out, &room) != SIZE_MAX || errno == E2BIG;
    result.text.append(piece.data(), out);
  }
  return result;
}

}  // namespace catena::data
