#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

// A parser to fuzz. To add one, define it in a file of this folder:
//
//     const FuzzTarget kNpyTarget("npy", write_npy_seeds, [](const std::string& path) { ... });
//
// scripts/fuzz runs the targets under libFuzzer, and targets_test.cpp without it.
namespace catena::test {

struct FuzzTarget {
  using PathFunction = std::function<void(const std::string&)>;

  /// Adds it to `fuzz_targets`.
  FuzzTarget(const std::string& name, PathFunction write_seeds, PathFunction read);

  /// Reads a file of these bytes, and returns whether they were accepted. Throws if the parser
  /// throws anything but a FileError of one line.
  bool accepts(std::string_view bytes) const;

  /// Writes a few small, good files into the folder.
  PathFunction write_seeds;
  /// Reads the file, and throws std::logic_error if the result cannot be right.
  PathFunction read;
};

const std::map<std::string, const FuzzTarget*>& fuzz_targets();

/// Makes a file of these bytes.
void write_seed(const std::string& path, std::string_view bytes);

}  // namespace catena::test
