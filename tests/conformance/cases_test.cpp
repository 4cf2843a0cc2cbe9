// Every recorded case must pass.

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "conformance/runner/folder.h"

namespace conformance {
namespace {

/// Returns how many cases pass.
int replay_cases(const std::string& folder) {
  // A bundle for a GPU carries the cases along.
  const char* moved = std::getenv("CATENA_TEST_CASES");
  const std::filesystem::path root = moved != nullptr ? moved : CATENA_SOURCE_DIR "/conformance";
  int passed = 0;
  for (const auto& [id, verdict, reason] : replay_folder(root / folder)) {
    EXPECT_TRUE(verdict == Outcome::Verdict::passed) << id << ": " << reason;
    passed += verdict == Outcome::Verdict::passed ? 1 : 0;
  }
  return passed;
}

TEST(RecordedCases, Pass) { EXPECT_EQ(replay_cases("cases"), 2713); }

TEST(RecordedCases, PassWithOtherValuesAndShapes) { EXPECT_EQ(replay_cases("more_cases"), 2713); }

}  // namespace
}  // namespace conformance
