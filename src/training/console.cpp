#include "training/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace catena::console {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";
std::atomic<bool> is_bar_showing = false;

/// A closed pipe or a full disk under the console is no reason to stop training.
void put_text(std::FILE* out, const std::string& text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), out));
  static_cast<void>(std::fflush(out));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return result;
}

void print_line(std::FILE* out, std::string_view line) {
  erase_bar();
  put_text(out, printable(line) + '\n');
}

void warn(std::string_view message) { print_line(stderr, std::string("catena: ").append(message)); }

void draw_bar(std::string_view line) {
  winsize size{};
  const bool knows_width = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
  put_text(stderr,
           std::string(kEraseLine) + printable(line.substr(0, knows_width ? size.ws_col - 1 : 79)));
  is_bar_showing = true;
}

void erase_bar() {
  if (is_bar_showing.exchange(false)) put_text(stderr, std::string(kEraseLine));
}

}  // namespace catena::console
