// Files that NumPy and Chainer wrote, from the shared folder.

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "catena/catena.h"
#include "support/functions.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using nlohmann::json;

const std::string kFormats = CATENA_SHARED_DIR "/data/formats/";
const std::string kModels = CATENA_SHARED_DIR "/data/chainer-models/";

class SharedFiles : public ScratchTest {
 protected:
  void SetUp() override {
    ScratchTest::SetUp();
    if (!std::ifstream(kFormats + "expected.json") || !std::ifstream(kModels + "README.md")) {
      GTEST_SKIP() << "there are no sample files in " CATENA_SHARED_DIR;
    }
  }
};

void expect_array(const Array& got, const json& want) {
  EXPECT_EQ(to_string(got.dtype()), want["dtype"]);
  EXPECT_EQ(got.shape(), Shape(want["shape"].get<std::vector<std::int64_t>>()));
  if (is_integer(got.dtype())) {
    EXPECT_EQ(got.to_vector<std::int64_t>(), want["values"].get<std::vector<std::int64_t>>());
    return;
  }
  Values values;
  for (const json& value : want["values"]) {
    if (value.is_boolean()) {
      values.push_back(value.get<bool>() ? 1 : 0);
    } else {
      values.push_back(value.is_string() ? std::stod(value.get<std::string>())
                                         : value.get<double>());
    }
  }
  EXPECT_TRUE(holds(got, values));
}

TEST_F(SharedFiles, FormatsReadAsExpected) {
  const json expected = json::parse(std::ifstream(kFormats + "expected.json"));
  int checked = 0;
  for (const auto& entry : expected.items()) {
    const std::string& name = entry.key();
    const json& want = entry.value();
    const bool is_idx = name.find("idx") != std::string::npos;
    if (name.ends_with(".csv")) continue;
    SCOPED_TRACE(name);
    ++checked;
    const auto read = [&] {
      if (name.ends_with(".npz")) return load_npz(kFormats + name);
      if (name.ends_with(".safetensors")) return load_safetensors(kFormats + name);
      return NamedArrays{{"", is_idx ? load_idx(kFormats + name) : load_npy(kFormats + name)}};
    };
    if (want.contains("refuse")) {
      EXPECT_THROW(read(), FileError);
      continue;
    }
    const json arrays = want.contains("arrays") ? want["arrays"] : json::object({{"", want}});
    const NamedArrays got = read();
    EXPECT_EQ(got.size(), arrays.size());
    for (const auto& [key, array] : got) expect_array(array, arrays.at(key));
    if (name.ends_with(".safetensors")) {
      EXPECT_EQ(load_safetensors_metadata(kFormats + name), want.value("metadata", Metadata()));
    }
  }
  EXPECT_EQ(checked, 50);
}

TEST_F(SharedFiles, ChainersMarkForNoValueLeavesAWeightLazy) {
  Linear layer(2, {.initial_bias = 1});
  load(kFormats + "chainer_uninitialized.npz", layer);
  EXPECT_FALSE(layer.W.defined());
  EXPECT_TRUE(holds(layer.b, {0, 0}));
}

struct SmallCnn : Link {
  Convolution2D& conv1 = add("conv1", Convolution2D(16, 3, {.stride = 2}));
  Convolution2D& conv2 = add("conv2", Convolution2D(32, 3, {.stride = 2}));
  Convolution2D& conv3 = add("conv3", Convolution2D(32, 3, {.stride = 2}));
  Linear& fc4 = add("fc4", Linear(100));
  Linear& fc5 = add("fc5", Linear(10));

  Variable operator()(const Variable& x) const {
    return fc5(relu(fc4(relu(conv3(relu(conv2(relu(conv1(x)))))))));
  }
};

TEST_F(SharedFiles, ChainersCnnGivesItsOutputs) {
  const NamedArrays io = load_npz(kModels + "cifar-cnn/io.npz");
  SmallCnn model;
  load(kModels + "cifar-cnn/cnnsmall-cifar10.model", model);
  EXPECT_TRUE(matches(model(io.at("x")), io.at("y"), 1e-4, 1e-4));
  SmallCnn from_snapshot;
  load(kModels + "cifar-cnn/snapshot_iter_7813", from_snapshot,
       {.prefix = "updater/model:main/predictor/"});
  EXPECT_TRUE(matches(from_snapshot(io.at("x")), io.at("y_snapshot"), 1e-4, 1e-4));

  const Classifier classifier(std::move(from_snapshot));
  Adam adam(classifier);
  load(kModels + "cifar-cnn/snapshot_iter_7813", adam, {.prefix = "updater/optimizer:main"});
  EXPECT_EQ(adam.t(), 7813);
  EXPECT_TRUE(is_like(adam.state(classifier.predictor.fc4.W, "v"), {100, 288}, float32));
}

struct MnistMlp : Link {
  Linear& l1 = add("l1", Linear(50));
  Linear& l2 = add("l2", Linear(50));
  Linear& l3 = add("l3", Linear(10));

  Variable operator()(const Variable& x) const { return l3(relu(l2(relu(l1(x))))); }
};

TEST_F(SharedFiles, ChainersMlpGivesItsOutputsAndItsOlderAdamResumes) {
  const NamedArrays io = load_npz(kModels + "mnist-mlp/io.npz");
  Classifier model{MnistMlp()};
  load(kModels + "mnist-mlp/classifier_mlp1.model", model);
  EXPECT_TRUE(matches(model.predictor(io.at("x")), io.at("y"), 1e-4, 1e-4));

  Adam adam(model);
  load(kModels + "mnist-mlp/mlp1.state", adam);
  const NamedArrays state = load_npz(kModels + "mnist-mlp/mlp1.state");
  const auto t = state.at("t").item<std::int64_t>();
  EXPECT_EQ(adam.t(), t);

  // Adam's step for a gradient of zeros, whose size depends on the count.
  const Array m = state.at("predictor/l3/b/m") * 0.9;
  const Array v = state.at("predictor/l3/b/v") * 0.999;
  const double rate = 0.001 * std::sqrt(1 - std::pow(0.999, t + 1)) / (1 - std::pow(0.9, t + 1));
  const Array want = model.predictor.l3.b.array() - rate * m / (sqrt(v) + 1e-8);
  adam.update();
  EXPECT_TRUE(matches(model.predictor.l3.b, want, 0, 1e-7));
  save(path(), adam);
  EXPECT_EQ(load_npz(path()).at("predictor/l3/b/t").item<std::int64_t>(), t + 1);
}

TEST_F(SharedFiles, ChainersRnnCounts) {
  Link model;
  const EmbedID& embed = model.add("embed", EmbedID(10, 100));
  const Linear& l1 = model.add("l1", Linear(100));
  const Linear& r1 = model.add("r1", Linear(100));
  const Linear& l2 = model.add("l2", Linear(10));
  load(kModels + "counting-rnn/rnn_simple_sequence.model", model);
  const NamedArrays io = load_npz(kModels + "counting-rnn/io.npz");
  const std::vector<int> items = io.at("x").to_vector<int>();
  ASSERT_EQ(items.size(), 45U);
  Variable h;
  for (int step = 0; step < 45; ++step) {
    const Variable input = l1(embed(array({items[step]})));
    h = tanh(step == 0 ? input : input + r1(h));
    const Array y = l2(h).array()[0];
    EXPECT_TRUE(matches(y, io.at("y")[step], 1e-4, 1e-4)) << step;
    EXPECT_TRUE(step == 44 || argmax(y).item<int>() == items[step + 1]) << step;
  }
}

Variable cropped(const Variable& images, int margin) {
  return images[{ellipsis, slice(margin, -margin), slice(margin, -margin)}];
}

struct GatedResidual : Link {
  Convolution2D& conv1 = add("conv1", Convolution2D(64, 3));
  Convolution2D& conv2 = add("conv2", Convolution2D(64, 3));
  Linear& fc1 = add("fc1", Linear(16));
  Linear& fc2 = add("fc2", Linear(64));

  Variable operator()(const Variable& z) const {
    const Variable h = leaky_relu(conv2(leaky_relu(conv1(z), 0.1)), 0.1);
    const Variable gate = sigmoid(fc2(relu(fc1(mean(h, {2, 3})))));
    return h * reshape(gate, {-1, 64, 1, 1}) + cropped(z, 2);
  }
};

TEST_F(SharedFiles, ChainersWaifu2xGivesItsOutputs) {
  Link model;
  const auto& pre = model.add("conv_pre", Convolution2D(64, 3));
  std::vector<const GatedResidual*> blocks;
  for (const char* name : {"res1", "res2", "res3", "res4", "res5"}) {
    blocks.push_back(&model.add(name, GatedResidual()));
  }
  const auto& bridge = model.add("conv_bridge", Convolution2D(64, 3));
  const auto& post =
      model.add("conv_post", Deconvolution2D(3, 4, {.stride = 2, .pad = 3, .bias = false}));
  load(kModels + "waifu2x/anime_style_scale_rgb.npz", model);

  const NamedArrays io = load_npz(kModels + "waifu2x/io.npz");
  const Variable first = leaky_relu(pre(io.at("x")), 0.1);
  Variable h = first;
  for (const GatedResidual* block : blocks) h = (*block)(h);
  const Variable y = post(leaky_relu(bridge(h), 0.1) + cropped(first, 11));
  EXPECT_TRUE(matches(y, io.at("y"), 1e-4, 1e-5));
}

struct TinyMlp : Link {
  Linear& l1 = add("l1", Linear(8, {.bias = false}));
  BatchNormalization& bn = add("bn", BatchNormalization());
  Linear& l2 = add("l2", Linear(3));

  Variable operator()(const Variable& x) const { return l2(relu(bn(l1(x)))); }
};

const std::string kTiny = kModels + "tiny-mlp/";

Classifier<TinyMlp> tiny_mlp(const std::string& file, const std::string& prefix = "") {
  Classifier model{TinyMlp()};
  load(kTiny + file, model, {.prefix = prefix});
  return model;
}

/// Goes on from the optimizer's count to the tenth update.
void expect_chainers_run(const std::string& name, const Classifier<TinyMlp>& model,
                         Optimizer& optimizer) {
  SCOPED_TRACE(name);
  const NamedArrays io = load_npz(kTiny + "io.npz");
  for (std::int64_t update = optimizer.t(); update < 10; ++update) {
    const Slice rows = slice(update % 3 * 8, update % 3 * 8 + 8);
    const Variable loss = optimizer.minimize(model(io.at("x")[rows], io.at("t")[rows]));
    EXPECT_TRUE(matches(loss, io.at("loss_" + name)[update], 1e-4, 1e-5)) << update;
  }
  const auto want = tiny_mlp(name + "_model_iter_10.npz");
  for (std::size_t i = 0; i < want.params().size(); ++i) {
    EXPECT_TRUE(matches(model.params()[i], want.params()[i], 1e-4, 1e-5));
  }
  EXPECT_TRUE(matches(model.predictor.bn.avg_var, want.predictor.bn.avg_var, 1e-4));
}

template <class Method, class Options>
void expect_chainers_runs(const std::string& name, const Options& options) {
  const auto fresh = tiny_mlp("model_iter_0.npz");
  Method started(fresh, options);
  expect_chainers_run(name, fresh, started);

  const auto halfway = tiny_mlp(name + "_model_iter_5.npz");
  Method resumed(halfway, options);
  load(kTiny + name + "_optimizer_iter_5.npz", resumed);
  EXPECT_EQ(resumed.t(), 5);
  expect_chainers_run(name, halfway, resumed);
}

TEST_F(SharedFiles, TrainingReachesChainersWeightsFromTheStartOrResumed) {
  expect_chainers_runs<Adam>("adam", AdamOptions{.alpha = 0.01});
  expect_chainers_runs<MomentumSGD>("momentum", MomentumSGDOptions{.lr = 0.1});
}

TEST_F(SharedFiles, ChainersTrainerSnapshotResumes) {
  const auto model = tiny_mlp("adam_snapshot_iter_5", "updater/model:main");
  Adam adam(model, {.alpha = 0.01});
  load(kTiny + "adam_snapshot_iter_5", adam, {.prefix = "updater/optimizer:main"});
  EXPECT_EQ(adam.t(), 5);
  expect_chainers_run("adam", model, adam);
}

TEST_F(SharedFiles, ChainersBatchNormalizationGivesItsOutputsInTestMode) {
  const NamedArrays io = load_npz(kTiny + "io.npz");
  const auto test_mode = using_config(&Config::train, false);
  EXPECT_TRUE(matches(tiny_mlp("adam_model_iter_5.npz").predictor(io.at("x")),
                      io.at("y_adam_iter_5"), 1e-4, 1e-5));
}

}  // namespace
}  // namespace catena::test
