// What libFuzzer calls. CATENA_FUZZ_TARGET names the target, whose seeds are written into the
// folder CATENA_FUZZ_SEEDS. Without a known name, the program lists the names.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "fuzz/target.h"

namespace {

const catena::test::FuzzTarget* chosen_target = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const auto& targets = catena::test::fuzz_targets();
  const char* name = std::getenv("CATENA_FUZZ_TARGET");
  if (name == nullptr || !targets.contains(name)) {
    for (const auto& [known, target] : targets) std::puts(known.c_str());
    std::exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  chosen_target = targets.at(name);
  if (const char* folder = std::getenv("CATENA_FUZZ_SEEDS")) chosen_target->write_seeds(folder);
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen_target->accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
