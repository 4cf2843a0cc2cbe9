#include "backends/cuda/disk_cache.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "support/scratch.h"

namespace catena::test {
namespace {

class DiskCache : public ScratchTest {
 protected:
  void SetUp() override {
    ScratchTest::SetUp();
    setenv("CATENA_CACHE_DIR", path("cache").c_str(), 1);
  }
  ~DiskCache() override { setenv("CATENA_CACHE_DIR", usual_folder.c_str(), 1); }

  std::string fetch(const std::string& key) {
    return cuda::cached_on_disk(key, [&] { return ++times_made, code_of(key); });
  }

  static std::string code_of(const std::string& key) { return std::string(5000, '\0') + key; }

  std::filesystem::path only_entry() const {
    const std::vector<std::filesystem::path> entries(
        std::filesystem::directory_iterator(path("cache/kernels")), {});
    EXPECT_EQ(entries.size(), 1);
    return entries.at(0);
  }

  std::string usual_folder =
      std::getenv("CATENA_CACHE_DIR") != nullptr ? std::getenv("CATENA_CACHE_DIR") : "";
  int times_made = 0;
};

TEST_F(DiskCache, MakesEachEntryOnce) {
  for (const char* key : {"a", "b", "a", "b"}) EXPECT_EQ(fetch(key), code_of(key));
  EXPECT_EQ(times_made, 2);
}

TEST_F(DiskCache, ReplacesADamagedEntry) {
  fetch("key");
  const auto size = static_cast<int>(std::filesystem::file_size(only_entry()));
  for (const int place : {0, 3, 4, size / 2, size - 9, size - 1}) {
    times_made = 0;
    std::fstream(only_entry(), std::ios::in | std::ios::out | std::ios::binary)
        .seekp(place)
        .put('!');
    EXPECT_EQ(fetch("key"), code_of("key"));
    std::filesystem::resize_file(only_entry(), place);
    EXPECT_EQ(fetch("key"), code_of("key"));
    EXPECT_EQ(fetch("key"), code_of("key"));
    EXPECT_EQ(times_made, 2);
  }
}

TEST_F(DiskCache, GoesOnWhereItCannotWrite) {
  std::ofstream(path("cache")) << "a file, not a folder";
  EXPECT_EQ(fetch("key"), code_of("key"));
}

TEST_F(DiskCache, ServesTwoProcessesAtOnce) {
  const pid_t child = fork();
  bool is_right = true;
  for (int round = 0; round < 600; ++round) {
    const std::string key = std::to_string(round / 2);
    is_right &= fetch(key) == code_of(key);
  }
  if (child == 0) _exit(is_right ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  EXPECT_TRUE(is_right && status == 0);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("cache/kernels")), {}), 300);
}

}  // namespace
}  // namespace catena::test
