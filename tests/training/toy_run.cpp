#include "training/toy_run.h"

namespace catena::test {
namespace {

Dataset toy_images(std::uint64_t run_seed) {
  seed(0);
  const Array x = normal({22, 2, 3, 3});
  const Array t = randint({22}, 0, 2);
  seed(run_seed);
  return TransformDataset(TupleDataset({x, t}), [](Arrays example) {
    return Arrays{example[0] + normal(example[0].shape(), 0, 0.1), example[1]};
  });
}

BatchFunction toy_step(ToyRun& run, bool is_static) {
  const auto step = [&run](const Variable& x, const Variable& t) {
    const Variable y = run.net.out(run.net.lstm(run.net.features(x)));
    report("accuracy", accuracy(y, t));
    Variable loss = run.adam.minimize(softmax_cross_entropy(y, t));
    loss.unchain_backward();
    run.average.update();
    return loss;
  };
  if (is_static) return static_graph(step);
  return step;
}

/// It has state of its own, which decides when it acts.
struct CutRateEveryThirdCall {
  void operator()() {
    if (++calls % 3 == 0) adam->hyperparam().alpha *= 0.7;
  }
  void serialize(Serializer& state) { state("calls", calls); }

  Adam* adam;
  int calls = 0;
};

}  // namespace

ToyRun::ToyRun(const std::string& out, const Settings& settings)
    : data(toy_images(settings.seed)),
      batches(data, 4, {.threads = settings.threads}),
      validation(data, 8, {.repeat = false, .shuffle = false, .seed = 3}),
      trainer(batches, toy_step(*this, settings.is_static),
              {.stop = iterations(settings.iterations),
               .out = out,
               .log = iterations(3),
               .snapshot = iterations(settings.snapshot_every),
               .keep_snapshots = 2}) {
  adam.schedule(&AdamOptions::beta1, schedules::Cosine(0.9, 50, 0.5));
  trainer.keep("main", adam);
  trainer.keep("average", average);
  trainer.extend(Evaluator(validation, [this](const Variable& x, const Variable& /*t*/) {
    return mean(net.features(x));
  }));
  trainer.extend(CutRateEveryThirdCall{&adam}, iterations(2));
  trainer.extend([this] { adam.hyperparam().eps *= 2; }, min_value("main/loss"));
  trainer.extend([this] { net.out.b.disable_update(); }, iterations(7));
}

Verdict ToyRun::same_as(const ToyRun& other) const {
  const Parameters own = net.params();
  const Parameters others = other.net.params();
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (Verdict same = same_bits(own[i], others[i]); !same) return same << " in parameter " << i;
    if (Verdict same = same_bits(average.average(own[i]), other.average.average(others[i]));
        !same) {
      return same << " in average " << i;
    }
  }
  if (Verdict same = same_bits(net.norm.avg_var, other.net.norm.avg_var); !same) return same;
  const auto same_entry = [](const LogEntry& a, const LogEntry& b) {
    return a.iteration == b.iteration && a.epoch == b.epoch && a.values == b.values;
  };
  return Verdict(std::ranges::equal(trainer.progress().log(), other.trainer.progress().log(),
                                    same_entry))
         << "the logs differ";
}

}  // namespace catena::test
