#include <sys/resource.h>

#include <csignal>

#include "catena/catena.h"
#include "support/functions.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using Serializers = ScratchTest;

Sequential lazy_model() {
  return {Convolution2D(2, {2, 3}), BatchNormalization(), relu, Linear(3, {.bias = false})};
}

/// Makes writes past a size fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit limit{bytes, old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit old_{};
};

TEST_F(Serializers, ALoadedModelGetsItsShapesAndGivesTheSameOutputs) {
  for (const Dtype dtype : kFloatDtypes) {
    const auto scope = using_config(&Config::dtype, dtype);
    const Array x = normal({4, 2, 3, 4});
    const Sequential saved = lazy_model();
    saved(x);
    save(path(), saved);
    Sequential loaded = lazy_model();
    load(path(), loaded);
    const auto test_mode = using_config(&Config::train, false);
    EXPECT_TRUE(same_bits(loaded(x), saved(x)));
  }
  std::string keys;
  for (const auto& [key, array] : load_npz(path())) keys += key + " ";
  EXPECT_EQ(keys, "0/W 0/b 1/W 2/N 2/avg_mean 2/avg_var 2/beta 2/gamma ");
}

TEST_F(Serializers, WhatHadNoShapeStaysWithout) {
  save(path(), Linear(2, {.initial_bias = 5}));
  Linear lazy(2);
  load(path(), lazy);
  EXPECT_FALSE(lazy.W.defined());
  EXPECT_TRUE(holds(lazy.b, {5, 5}));
  Linear sized(1, 2, {.initialW = 7});
  EXPECT_REFUSED(load(path(), sized), FileError, "load", "\"W\"", "before it had a value");
  load(path(), sized, {.strict = false});
  EXPECT_TRUE(holds(sized.W, {7, 7}));
  EXPECT_TRUE(holds(sized.b, {5, 5}));
}

TEST_F(Serializers, SafetensorsHoldModelsAndOptimizers) {
  const auto scope = using_config(&Config::dtype, bfloat16);
  const std::string file = path("model.safetensors");
  const Linear saved(2);
  Linear loaded(2);
  save(file, saved);
  load(file, loaded);
  EXPECT_FALSE(loaded.W.defined());
  Linear sized(1, 2);
  EXPECT_REFUSED(load(file, sized), FileError, "load", "before it had a value");

  Adam adam(saved);
  adam.minimize(sum(saved(ones({1, 3}))));
  save(file, saved);
  EXPECT_TRUE(same_bits(load_safetensors(file).at("W"), saved.W));
  std::filesystem::rename(file, path());
  load(path(), loaded);
  write("");  // in place, which would take the pages from under a view
  EXPECT_TRUE(same_bits(loaded.W, saved.W));

  save(file, adam);
  Adam resumed(loaded);
  load(file, resumed);
  EXPECT_EQ(resumed.t(), 1);
  EXPECT_TRUE(same_bits(resumed.state(loaded.W, "v"), adam.state(saved.W, "v")));
  EXPECT_REFUSED(save(file, saved, {.compression = true}), ValueError, "save", "compression");
  EXPECT_REFUSED(load(write("\x89HDF\r\n\x1A\n"), loaded), FileError, "load", "HDF5");
}

TEST_F(Serializers, KeysMayHaveDots) {
  save_safetensors(path(), {{"net.l1.W", full({1, 1}, 3)}, {"net.l1.b", ones({1})}});
  for (const char* prefix : {"net", "net.", "net/"}) {
    Link link;
    const Linear& layer = link.add("l1", Linear(1));
    EXPECT_REFUSED(load(path(), link), FileError, "load", "prefix \"net.\"");
    load(path(), link, {.prefix = prefix});
    EXPECT_TRUE(holds(layer(ones({1, 1})), {4}));
  }
}

TEST_F(Serializers, AnOptimizerWithOneCountGivesItToEachParameter) {
  const Linear layer(1, 1);
  Adam adam(layer);
  NamedArrays old{
      {"t", array(7)}, {"epoch", array(0)}, {"W/m", ones({1, 1})}, {"W/v", ones({1, 1})}};
  save_npz(path(), old);
  EXPECT_REFUSED(load(path(), adam), FileError, "load", "no \"b/");
  load(path(), adam, {.strict = false});
  save(path(), adam);
  EXPECT_TRUE(holds(load_npz(path()).at("W/t"), {7}));
  EXPECT_TRUE(holds(load_npz(path()).at("b/t"), {0}));
  // A file of the newer kind must have every count.
  old["W/t"] = array(7);
  save_npz(path(), old);
  EXPECT_REFUSED(load(path(), adam), FileError, "load", "no \"b/t\"");
}

TEST_F(Serializers, PrefixAndStrictness) {
  save_npz(path(), {{"net/W", full({1, 1}, 3, float64)}, {"extra", ones({})}});
  Linear layer(1, {.initial_bias = 4});
  EXPECT_REFUSED(load(path(), layer), FileError, "load", "no \"W\"", "prefix \"net/\"");
  EXPECT_REFUSED(load(path(), layer, {.prefix = "net/"}), FileError, "load", "no \"net/b\"");
  EXPECT_FALSE(layer.W.defined());
  load(path(), layer, {.prefix = "net", .strict = false});
  EXPECT_TRUE(holds(layer(ones({1, 1})), {7}));
}

TEST_F(Serializers, AFileThatDoesNotFitChangesNothing) {
  Link link;
  const Linear& sized = link.add("a", Linear(1, 1, {.bias = false, .initialW = 7}));
  const Linear& lazy = link.add("b", Linear(2, {.bias = false}));
  link.add("c", Link()).add_persistent("count", zeros({}, int32));
  const auto load_with = [&](const std::string& key, const Array& value) {
    NamedArrays arrays{{"a/W", ones({1, 1})}, {"b/W", ones({2, 5})}, {"c/count", array(1)}};
    arrays[key] = value;
    save_npz(path(), arrays);
    load(path(), link);
  };
  EXPECT_REFUSED(load_with("b/W", ones({3, 5})), FileError, "load", "b/W", "(3, 5)");
  EXPECT_REFUSED(load_with("b/W", full({2, 5}, 1e300, float64)), FileError, "load", "float32");
  EXPECT_REFUSED(load_with("c/count", array({1})), FileError, "load", "(1,)", "()");
  EXPECT_REFUSED(load_with("c/count", array(0.5)), FileError, "load", "int32");
  EXPECT_REFUSED(load_with("c/count", array(INT64_MAX)), FileError, "load", "int32");
  EXPECT_TRUE(holds(sized.W, {7}));
  EXPECT_FALSE(lazy.W.defined());
  load_with("c/count", array<std::int64_t>(9));
  EXPECT_TRUE(same_bits(*link.namedpersistents()[0].value, array(9)));
}

TEST_F(Serializers, ADamagedFileChangesNothing) {
  for (const bool compression : {false, true}) {
    save(path(), Linear(200, 200), {compression});
    std::string bytes = bytes_of(path());
    Linear target(200, 200, {.initialW = 1});
    EXPECT_REFUSED(load(write(bytes.substr(0, bytes.size() / 2)), target), FileError, "load");
    bytes[bytes.size() / 2] ^= 4;
    EXPECT_REFUSED(load(write(bytes), target), FileError, "load", "\"W\"");
    EXPECT_TRUE(array_equal(target.W.array(), ones({200, 200})));
  }
}

TEST_F(Serializers, AFailedSaveLeavesTheEarlierFile) {
  const Linear earlier(200, 200);
  save(path(), earlier);
  const auto on_full_disk = [](const auto& write_file) {
    const FileSizeLimit limit(20000);
    write_file();
  };
  EXPECT_REFUSED(on_full_disk([&] { save(path(), Linear(200, 200)); }), FileError, "save");
  EXPECT_REFUSED(on_full_disk([&] { save_npy(path(), ones({200, 200})); }), FileError, "save_npy");
  Linear loaded(200);
  load(path(), loaded);
  EXPECT_TRUE(same_bits(loaded.W, earlier.W));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST_F(Serializers, ALoadBeforeBackwardIsNoticed) {
  Linear layer(1, 1);
  save(path(), Linear(1, 1));
  const Variable x = leaf({1, 1}, {1});
  const Variable y = layer(x);
  load(path(), layer);
  EXPECT_THROW(y.backward(), GraphError);
}

}  // namespace
}  // namespace catena::test
