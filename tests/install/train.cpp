// Trains a classifier in the current folder, and says what became of the CUDA module.

#include <catena/training.h>

#include <iostream>
#include <utility>

namespace outside {

namespace ct = catena;

struct Net : ct::Link {
  ct::Linear& hidden = add("hidden", ct::Linear(16));
  ct::Linear& scores = add("scores", ct::Linear(2));
  ct::Variable operator()(const ct::Variable& x) const { return scores(tanh(hidden(x))); }
};

// A program's globals may use the library, however it is linked.
const ct::Array kPoints = ct::uniform({512, 2}, -1.0, 1.0);

/// Whether the network learns in which quadrants x * y is positive, and the run can be resumed.
bool learns() {
  const ct::Array labels = (prod(kPoints, 1) > 0).astype(ct::int32);
  ct::SerialIterator batches(ct::TupleDataset({kPoints, labels}), 64);
  Net net;
  ct::Adam adam(net, {.alpha = 0.03});
  const auto make_trainer = [&] {
    auto step = ct::static_graph([&](const ct::Variable& x, const ct::Variable& t) {
      return adam.minimize(softmax_cross_entropy(net(x), t));
    });
    ct::Trainer trainer(batches, std::move(step), {.stop = ct::epochs(30)});
    trainer.keep("main", adam);
    return trainer;
  };
  make_trainer().run();

  const double right = accuracy(net(kPoints), labels).item();
  std::cout << "accuracy " << right << '\n';
  return right > 0.9 && make_trainer().resume();
}

void describe_gpu() {
  try {
    std::cout << ct::device_name("cuda") << '\n';
  } catch (const ct::DeviceError& error) {
    std::cout << error.what() << '\n';
  }
}

}  // namespace outside

int main() {
  outside::describe_gpu();
  return outside::learns() ? 0 : 1;
}
