#include "io/snapshot_file.h"
#include "support/functions.h"
#include "support/property.h"
#include "training/toy_run.h"

namespace catena::test {
namespace {

using SnapshotFile = ScratchTest;

struct PlainState {
  void serialize(Serializer& state) {
    state("count", count);
    state("small", small);
    state("real", real);
    state("flag", flag);
    state("text", text);
    state("ids", ids);
    state("reals", reals);
    state("array", values);
    state.bounded("position", position, 0, 9);
    state.expect("size", size);
    state.after_load([this] { ++loads; });
  }

  std::int64_t count = 0;
  int small = 0;
  double real = 0;
  bool flag = false;
  std::string text = {};
  std::vector<std::int64_t> ids = {};
  std::vector<double> reals = {};
  Array values = {};
  std::int64_t position = 0;
  std::int64_t size = 10;
  int loads = 0;
};

TEST_F(SnapshotFile, KeepsPlainValuesAndTheRandomStream) {
  PlainState saved{INT64_MIN, -3, 0.1, true, std::string("a\0\xff", 3), {4, 5}, {}, {}, 9};
  Snapshot().add("plain", saved).save(path());
  const Array next = uniform({5});
  PlainState loaded{.reals = {1}, .values = ones({2})};
  Snapshot().add("plain", loaded).load(path());
  EXPECT_EQ(std::tie(loaded.count, loaded.small, loaded.real, loaded.flag, loaded.text, loaded.ids,
                     loaded.reals, loaded.position),
            std::tie(saved.count, saved.small, saved.real, saved.flag, saved.text, saved.ids,
                     saved.reals, saved.position));
  EXPECT_FALSE(loaded.values.defined());
  EXPECT_EQ(loaded.loads, 1);
  EXPECT_TRUE(same_bits(uniform({5}), next));
}

TEST_F(SnapshotFile, KeepsTheDtypeAndTheMemoryOrderOfAnArray) {
  for_all(60, [&] {
    const Dtype dtype = draw_from(std::array{bool_, uint8, int64, float16, bfloat16, float64});
    Array saved = draw_operand(draw_small_shape(), dtype, 0, 9);
    Array loaded;
    Snapshot().add("a", saved).save(path());
    Snapshot().add("a", loaded).load(path());
    require(same_bits(loaded, saved), describe(saved));
  });
  Array saved = ones({2, 3, 4}).transpose({2, 0, 1});
  Array loaded;
  Snapshot().add("a", saved).save(path());
  Snapshot().add("a", loaded).load(path());
  EXPECT_EQ(loaded.strides(), saved.strides());
}

TEST_F(SnapshotFile, ARefusedLoadChangesNothing) {
  Linear trained(3, 2);
  MomentumSGD sgd(trained, {.lr = 0.5});
  sgd.minimize(sum(trained(ones({1, 3}))));
  PlainState saved{.count = 7};
  Snapshot().add("link", trained).add("sgd", sgd).add("plain", saved).save(path());

  Linear lazy(2);
  MomentumSGD fresh(lazy);
  PlainState other{.size = 11};
  Snapshot state;
  state.add("sgd", fresh).add("link", lazy).add("plain", other);
  seed(5);
  const Array next = uniform({3});
  seed(5);
  EXPECT_REFUSED(state.load(path()), FileError, "Snapshot::load", "plain/size", "10", "11");
  EXPECT_FALSE(lazy.W.is_initialized());
  EXPECT_EQ(fresh.t(), 0);
  EXPECT_EQ(fresh.hyperparam().lr, 0.01);
  EXPECT_EQ(other.count + other.loads, 0);
  EXPECT_TRUE(same_bits(uniform({3}), next));

  other.size = 10;
  state.load(path());
  EXPECT_TRUE(same_bits(fresh.state(lazy.W, "v"), sgd.state(trained.W, "v")));
  EXPECT_EQ(fresh.hyperparam().lr, 0.5);
}

TEST_F(SnapshotFile, NamesWhatDoesNotFit) {
  Linear saved(3, 2);
  PlainState plain{.position = 10};
  Snapshot().add("link", saved).add("plain", plain).save(path());
  const auto load_into = [&](auto target, const char* key = "link") {
    Snapshot().add(key, target).load(path());
  };
  EXPECT_REFUSED(load_into(Linear(4, 2)), FileError, "Snapshot::load", "link/W", "(2, 3)",
                 "(2, 4)");
  EXPECT_REFUSED(load_into(Linear(5)), FileError, "Snapshot::load", "link/W", "(2, 3)");
  EXPECT_REFUSED(load_into(Linear(2, {.bias = false})), FileError, "Snapshot::load", "link/b",
                 "lacks");
  EXPECT_REFUSED(load_into(Linear(2), "other"), FileError, "Snapshot::load", "no \"other/W\"");
  EXPECT_REFUSED(load_into(PlainState(), "plain"), FileError, "Snapshot::load", "position",
                 "0 to 9");
  const auto scope = using_config(&Config::dtype, bfloat16);
  EXPECT_REFUSED(load_into(Linear(2)), FileError, "Snapshot::load", "float32", "bfloat16");
}

TEST_F(SnapshotFile, RefusesBadKeysOtherFilesAndLaterVersions) {
  int number = 0;
  EXPECT_REFUSED(Snapshot().add("a", number).add("a", number).save(path()), ValueError,
                 "Serializer", "twice");
  EXPECT_REFUSED(Snapshot().add("a//b", number).save(path()), ValueError, "Serializer", "empty");
  save(path(), Linear(2, 2));
  EXPECT_REFUSED(Snapshot().load(path()), io::DamagedSnapshot, "Snapshot::load", "not a snapshot");
  save_npz(path(), {{"snapshot//version", full({}, 2, int64)}});
  EXPECT_REFUSED(Snapshot().load(path()), FileError, "Snapshot::load", "version 2",
                 "later release");
}

/// Takes three steps, a snapshot, and three more, which a fresh model must repeat from the file.
template <class Make, class Step>
void expect_same_steps_after_load(const std::string& file, const Make& make, const Step& step) {
  Sequential first{Linear(3), tanh, Linear(1)};
  Sequential second{Linear(3), tanh, Linear(1)};
  auto first_rule = make(first);
  auto second_rule = make(second);
  for (int i = 0; i < 6; ++i) {
    if (i == 3) Snapshot().add("rule", first_rule).add("model", first).save(file);
    step(first, first_rule);
  }
  Snapshot().add("rule", second_rule).add("model", second).load(file);
  for (int i = 3; i < 6; ++i) step(second, second_rule);
  for (std::size_t i = 0; i < 4; ++i) EXPECT_TRUE(same_bits(first.params()[i], second.params()[i]));
}

TEST_F(SnapshotFile, LbfgsAndHalfPrecisionResumeIntoALazyModel) {
  const auto loss = [](const Sequential& model) {
    return mean(square(model(linspace(-1, 1, 8).reshape({4, 2})) - 0.5));
  };
  expect_same_steps_after_load(
      path(), [](const Link& model) { return LBFGS(model, {.max_iter = 1}); },
      [&](const Sequential& model, LBFGS& rule) { rule.minimize([&] { return loss(model); }); });
  for (const Dtype dtype : {float16, bfloat16}) {
    const auto scope = using_config(&Config::dtype, dtype);
    const auto make = [](const Link& model) {
      Adam adam(model);
      adam.use_fp32_update();
      adam.loss_scaling({.scale = 8, .interval = 2});
      return adam;
    };
    expect_same_steps_after_load(
        path(), make, [&](const Sequential& model, Adam& rule) { rule.minimize(loss(model)); });
  }
}

}  // namespace
}  // namespace catena::test
