#include "fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "catena/core/error.h"

namespace catena::test {
namespace {

std::map<std::string, const FuzzTarget*>& registered_targets() {
  static std::map<std::string, const FuzzTarget*> targets;
  return targets;
}

/// The path of a file in memory that holds the bytes until the next call.
std::string file_in_memory(std::string_view bytes) {
  static const int descriptor = ::memfd_create("input", MFD_CLOEXEC);
  if (::ftruncate(descriptor, 0) != 0 ||
      ::pwrite(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw std::runtime_error("cannot write the input");
  }
  return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace

FuzzTarget::FuzzTarget(const std::string& name, PathFunction write_seeds, PathFunction read)
    : write_seeds(std::move(write_seeds)), read(std::move(read)) {
  registered_targets()[name] = this;
}

bool FuzzTarget::accepts(std::string_view bytes) const {
  try {
    read(file_in_memory(bytes));
    return true;
  } catch (const FileError& error) {
    const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
    if (std::ranges::any_of(std::string_view(error.what()), is_control)) throw;
    return false;
  }
}

const std::map<std::string, const FuzzTarget*>& fuzz_targets() { return registered_targets(); }

void write_seed(const std::string& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace catena::test
