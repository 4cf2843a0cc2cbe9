// A save that is cut off leaves the earlier file as it was, and nothing beside it.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "catena/io/safetensors.h"
#include "support/functions.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

struct FormatWriter {
  const char* name;
  void (*save)(const std::string&, const Array&);
};

void PrintTo(const FormatWriter& writer, std::ostream* out) { *out << writer.name; }

const FormatWriter kFormatWriters[] = {
    {"npy", save_npy},
    {"npz",
     [](const std::string& path, const Array& x) {
       save_npz(path, {{"a", x}, {"b", x}});
     }},
    {"deflated",
     [](const std::string& path, const Array& x) {
       save_npz(path, {{"a", x}, {"b", x}}, {true});
     }},
    {"safetensors",
     [](const std::string& path, const Array& x) {
       save_safetensors(path, {{"a", x}, {"b", x}});
     }},
};

class AtomicSave : public ScratchTest, public testing::WithParamInterface<FormatWriter> {
 protected:
  /// In a child process, saves with room for so many bytes. The first write past them calls
  /// `on_full`, and then fails. Returns the child's status, which is 0 for the right error.
  int save_with_room(rlim_t bytes, void (*on_full)(int)) const {
    const pid_t child = ::fork();
    if (child == 0) {
      const rlimit limit{bytes, bytes};
      ::setrlimit(RLIMIT_FSIZE, &limit);
      std::signal(SIGXFSZ, on_full);
      try {
        GetParam().save(path(), later);
      } catch (const FileError& error) {
        std::_Exit(std::string(error.what()).ends_with(path() + ": File too large") ? 0 : 1);
      }
      std::_Exit(2);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    return status;
  }

  /// Before the first byte, within the header, in the middle, and before the last byte.
  std::vector<rlim_t> places_to_stop() const {
    GetParam().save(path(), later);
    const rlim_t size = std::filesystem::file_size(path());
    return {0, 20, size / 2, size - 1};
  }

  std::string save_earlier() const {
    GetParam().save(path(), ones({3}));
    return bytes_of(path());
  }

  std::ptrdiff_t file_count() const {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }

  const Array later = normal({20000}).to(Device());
};

TEST_P(AtomicSave, AFullDiskIsAnErrorThatSaysSo) {
  for (const rlim_t room : places_to_stop()) {
    const std::string earlier = save_earlier();
    EXPECT_EQ(save_with_room(room, SIG_IGN), 0) << room;
    EXPECT_EQ(bytes_of(path()), earlier);
    EXPECT_EQ(file_count(), 1);
  }
}

TEST_P(AtomicSave, AKillLeavesTheEarlierFile) {
  const int unnamed = ::open(folder.c_str(), O_WRONLY | O_TMPFILE, 0600);
  const bool has_unnamed_files = ::close(unnamed) == 0;
  for (const rlim_t room : places_to_stop()) {
    const std::string earlier = save_earlier();
    const int status = save_with_room(room, [](int) { std::raise(SIGKILL); });
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << room;
    EXPECT_EQ(bytes_of(path()), earlier);
    EXPECT_TRUE(file_count() == 1 || !has_unnamed_files);
  }
}

INSTANTIATE_TEST_SUITE_P(, AtomicSave, testing::ValuesIn(kFormatWriters),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace catena::test
