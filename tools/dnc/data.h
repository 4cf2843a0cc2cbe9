#pragma once

#include "model.h"

// The episodes that come from files.
namespace catena::dnc_tool {

struct DataOptions {
  /// A file, or for bAbI a folder too.
  std::string path;
  std::string test_path;
  /// The numbers of the bAbI tasks to take from a folder. By default all.
  std::vector<int> tasks;
};

struct TestSet {
  std::string name;
  Episodes episodes;
};

struct Data {
  Episodes training;
  Episodes validation;
  std::vector<TestSet> tests;
};

/// Adds a tenth of the episodes to the validation set, and without a `test` another tenth to a test
/// set. Which ones does not depend on the run's seed.
void add_split(Data& data, Settings& settings, const std::string& name, Episodes episodes,
               std::optional<Episodes> test);

/// Where these are the episodes that the model's own were split from, it says so, and leaves of
/// them the test's tenth if there was one. Throws if nothing is due in them.
void keep_unseen(TestSet& test, const Settings& settings);

/// These fill in what the settings take from the data.
Data read_babi(const DataOptions& options, Settings& settings);
Data read_sequences(const DataOptions& options, Settings& settings);

/// These are for a model that has been trained: all of a file, or a folder's test files.
std::vector<TestSet> read_babi_tests(const DataOptions& options, const Settings& settings);
std::vector<TestSet> read_sequence_tests(const DataOptions& options, const Settings& settings);

}  // namespace catena::dnc_tool
