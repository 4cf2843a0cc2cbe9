#include <gmock/gmock.h>

#include "catena/core/runtime.h"
#include "command/program.h"

namespace catena::test {
namespace {

using Command = CommandTest;

TEST_F(Command, InfoTellsWhatTheLibraryUses) {
  EXPECT_THAT(
      output_of({"info"}),
      testing::StartsWith("version: " + version() + "\ninstruction set: " + instruction_set() +
                          "\nthreads: " + std::to_string(num_threads()) + "\ndevices: cpu"));
  EXPECT_EQ(output_of({"--version"}), version() + "\n");
}

TEST_F(Command, HelpIsNoRefusal) {
  EXPECT_THAT(output_of({"--help"}), testing::HasSubstr("convert"));
  EXPECT_THAT(output_of({"inspect", "--help"}), testing::HasSubstr("--delimiter"));
}

TEST_F(Command, BadArgumentsAreRefusedInOneLine) {
  write("1,2\n");
  EXPECT_TRUE(is_refused({}, {"inspect"}));
  EXPECT_TRUE(is_refused({"explode\n\x1b[2J"}, {"explode"}));
  EXPECT_TRUE(is_refused({"info", "more"}, {"more"}));
  EXPECT_TRUE(is_refused({"inspect"}, {"FILE"}));
  EXPECT_TRUE(is_refused({"inspect", "file", "--jason"}, {"--jason"}));
  EXPECT_TRUE(is_refused({"inspect", "file", "--skip", "two"}, {"--skip"}));
  EXPECT_TRUE(is_refused({"inspect", "file", "--delimiter", "::"}, {"--delimiter"}));
  EXPECT_TRUE(is_refused({"inspect", "no\nfile"}, {"no such file"}));
  EXPECT_TRUE(is_refused({"inspect", "."}, {"not a regular file"}));
  EXPECT_TRUE(is_refused({"convert", "file"}, {"OUT"}));
  EXPECT_TRUE(is_refused({"report"}, {"DIR"}));
}

TEST_F(Command, OutputThatCannotBeWrittenIsAnError) {
  for (const Words& arguments : {Words{"info"}, Words{"--help"}}) {
    const CommandOutcome outcome = run(arguments, "/dev/full");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, testing::HasSubstr("standard output"));
  }
}

}  // namespace
}  // namespace catena::test
