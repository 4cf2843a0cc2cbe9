#include "catena/data/text.h"

#include "data/encoding.h"
#include "io/whole_file.h"

namespace catena {

std::string load_text(const std::string& path, const TextOptions& options) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  const io::Origin file{"load_text", path};
  auto decoded = data::to_utf8(io::read_whole_file(file), options.encoding);
  if (!decoded) file.refuse("`iconv --list` does not have the encoding {}", options.encoding);
  std::string& text = decoded->text;
  // UTF-16 without a mark can be good UTF-8, but for these.
  if (const std::size_t null = text.find('\0'); null != std::string::npos) {
    text.resize(null);
    decoded->is_whole = false;
  }
  if (!decoded->is_whole) {
    file.refuse(
        "line {} is not text in {}: set the option `encoding`, such as to UTF-16 or WINDOWS-1252",
        decoded->last_line(), options.encoding);
  }

  std::size_t kept = 0;
  for (std::size_t i = text.starts_with(kMark) ? kMark.size() : 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') ++i;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return std::move(text);
}

}  // namespace catena
