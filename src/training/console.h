#pragma once

#include <cstdio>
#include <string>
#include <string_view>

// A progress bar shares the terminal with every other line.
namespace catena::console {

/// The text with a space for each control character.
std::string printable(std::string_view text);

/// Writes a whole line, in place of the bar if one is showing.
void print_line(std::FILE* out, std::string_view line);
/// The same on standard error, after "catena: ".
void warn(std::string_view message);

/// On standard error, which must be a terminal. It is cut to the width.
void draw_bar(std::string_view line);
void erase_bar();

}  // namespace catena::console
