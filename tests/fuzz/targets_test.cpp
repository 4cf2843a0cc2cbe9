#include "fuzz/target.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using FuzzSeeds = ScratchTest;

// A seed that is refused would keep the fuzzer at the parser's door.
TEST_F(FuzzSeeds, AreAcceptedAndTheirDamagedCopiesReadOrRefused) {
  ASSERT_FALSE(fuzz_targets().empty());
  for (const auto& [name, target] : fuzz_targets()) {
    std::filesystem::create_directory(path(name));
    target->write_seeds(path(name));
    EXPECT_FALSE(std::filesystem::is_empty(path(name))) << name;
    for (const auto& seed : std::filesystem::directory_iterator(path(name))) {
      SCOPED_TRACE(seed.path());
      const std::string good = bytes_of(seed.path());
      EXPECT_TRUE(target->accepts(good));
      for (std::size_t i = 0; i < good.size(); i += 1 + good.size() / 100) {
        std::string damaged = good;
        damaged[i] = static_cast<char>(damaged[i] ^ 1 << i % 8);
        EXPECT_NO_THROW(target->accepts(damaged)) << "flipped at " << i;
        EXPECT_NO_THROW(target->accepts(good.substr(0, i))) << "cut at " << i;
      }
    }
  }
}

}  // namespace
}  // namespace catena::test
