// The Differentiable Neural Computer on the copy task, written with the general functions alone,
// and as `dnc_link` with the library's own.

#include <catena/catena.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/spec.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

using ct::Variable;
using ct::Variables;

constexpr double kEpsilon = 1e-6;
constexpr int kBits = 8;

struct Size {
  std::int64_t hidden, slots, width, batch, length;
};

/// Weightings, keys and gates are rows: (batch, 1, n).
struct State {
  ct::LSTMState controller;
  Variable read;
  Variable memory;
  /// The inverse norm of each row of the memory.
  Variable scale;
  Variable link;
  Variable usage;
  Variable precedence;
  Variable write_weights;
  Variable read_weights;
};

State initial_state(const Size& size) {
  const Variable row = ct::zeros({size.batch, 1, size.slots});
  return {.controller = {},
          .read = ct::zeros({size.batch, size.width}),
          .memory = ct::zeros({size.batch, size.slots, size.width}),
          .scale = row,
          .link = ct::zeros({size.batch, size.slots, size.slots}),
          .usage = row,
          .precedence = row,
          .write_weights = row,
          .read_weights = row};
}

/// The shared weights come in the blocks i, f, g, o, and `lstm` takes g, i, f, o for each unit.
void set_gate_weights(const ct::Parameter& param, const ct::Initializer& initializer) {
  const ct::Shape& shape = param.shape();
  const ct::Array blocks = initializer(shape).reshape({4, -1, shape[1]});
  param.array().assign(swapaxes(blocks[ct::array({2, 0, 1, 3})], 0, 1).reshape(shape));
}

Variable inverse_norm(const Variable& x) {
  return rsqrt(sum(square(x), -1, {.keepdims = true}) + kEpsilon);
}

Variable content(const State& s, const Variable& key, const Variable& strength) {
  const Variable query = key * (strength * inverse_norm(key));
  return softmax(matmul(query, s.memory, {.transb = true}) * s.scale, -1);
}

Variable allocation(const Variable& usage) {
  const Variable shifted = kEpsilon + (1 - kEpsilon) * usage;
  const ct::Array order = argsort(shifted.array());
  const Variable sorted = take_along_axis(shifted, order, -1);
  const Variable free = (1 - sorted) * cumprod(sorted, -1, {.exclusive = true});
  return scatter_along_axis(free, order, -1, usage.shape().at(-1));
}

class Computer : public ct::Link {
 public:
  Computer(Weights& weights, const Size& size)
      : size_(size),
        lstm_(add("lstm", controller(weights, size))),
        interface_(add("interface", weights.linear(size.hidden, 4 * size.width + 8))),
        out_(add("out", weights.linear(size.hidden + size.width, kBits))),
        initial_(initial_state(size)),
        off_diagonal_(1 - ct::eye(size.slots)) {}

  /// The logits of the last `length` time steps, one above the other.
  Variable operator()(const Variable& sequence) const {
    const Variables inputs = separate(sequence);
    State state = initial_;
    Variables hs;
    Variables reads;
    for (std::int64_t t = 0; t < std::ssize(inputs); ++t) {
      advance(inputs[t], state);
      if (t <= size_.length) continue;
      hs.push_back(state.controller.h);
      reads.push_back(state.read);
    }
    return out_(ct::concat({concat(hs, 0), concat(reads, 0)}));
  }

 private:
  static ct::LSTM controller(Weights& weights, const Size& size) {
    ct::LSTM lstm(kBits + 1 + size.width, size.hidden, {.forget_bias_init = 0});
    set_gate_weights(lstm.upward.W, weights.scaled());
    set_gate_weights(lstm.lateral.W, weights.scaled());
    return lstm;
  }

  void advance(const Variable& x, State& s) const {
    static const auto mix_write =
        ct::fuse("mix_write", [](auto gate, auto allocate, auto allocated, auto looked_up) {
          return gate * (looked_up + allocate * (allocated - looked_up));
        });
    static const auto write_memory =
        ct::fuse("write_memory", [](auto memory, auto weight, auto erase, auto value) {
          return memory + weight * (value - memory * erase);
        });
    static const auto write_link = ct::fuse(
        "write_link", [](auto link, auto column, auto row, auto precedence, auto off_diagonal) {
          return ((1 - column - row) * link + column * precedence) * off_diagonal;
        });
    static const auto write_precedence = ct::fuse(
        "write_precedence",
        [](auto precedence, auto weight, auto total) { return (1 - total) * precedence + weight; });

    const std::int64_t w = size_.width;
    s.controller = lstm_.step(s.controller, ct::concat({x, s.read}));
    const Variables parts = split_axis(expand_dims(interface_(s.controller.h), 1),
                                       {w, 2 * w, 3 * w, 4 * w + 3, 4 * w + 5}, -1);
    const Variable &read_key = parts[0], &write_key = parts[1], &value = parts[2];
    const Variables gates = split_axis(sigmoid(parts[3]), {w, w + 1, w + 2}, -1);
    const Variable &erase = gates[0], &free = gates[1], &allocate = gates[2], &write = gates[3];
    const Variables strengths = split_axis(1 + softplus(parts[4]), 2, -1);
    const Variables modes = split_axis(softmax(parts[5], -1), 3, -1);

    s.usage = (s.usage + s.write_weights - s.usage * s.write_weights) * (1 - free * s.read_weights);
    s.write_weights =
        mix_write(write, allocate, allocation(s.usage), content(s, write_key, strengths[1]));
    const Variable column = swapaxes(s.write_weights, 1, 2);
    s.memory = write_memory(s.memory, column, erase, value);
    s.scale = swapaxes(inverse_norm(s.memory), 1, 2);
    s.link = write_link(s.link, column, s.write_weights, s.precedence, off_diagonal_);
    s.precedence = write_precedence(s.precedence, s.write_weights,
                                    sum(s.write_weights, -1, {.keepdims = true}));

    s.read_weights = modes[0] * matmul(s.read_weights, s.link) +
                     modes[1] * content(s, read_key, strengths[0]) +
                     modes[2] * matmul(s.read_weights, s.link, {.transb = true});
    s.read = squeeze(matmul(s.read_weights, s.memory), 1);
  }

  Size size_;
  ct::LSTM& lstm_;
  ct::Linear& interface_;
  ct::Linear& out_;
  State initial_;
  ct::Array off_diagonal_;
};

/// The same model. Its weights are drawn as a Computer's, and put in the library's order.
class LibraryComputer : public ct::Link {
 public:
  LibraryComputer(Weights& weights, const Size& size)
      : size_(size),
        dnc_(add("dnc", ct::DNC(kBits + 1, kBits,
                                {.hidden_size = size.hidden, .memory_width = size.width}))),
        initial_(dnc_.initial_state(size.batch, size.slots)) {
    std::map<std::string, ct::Array> drawn;
    for (const auto& [name, param] : Computer(weights, size).namedparams()) {
      drawn[name] = param.array();
    }
    const std::int64_t w = size.width;
    const auto rows = [&](std::int64_t first, std::int64_t count) {
      return drawn["/interface/W"][ct::slice(first, first + count)];
    };
    const std::map<std::string, ct::Array> own{
        {"/controller/0/upward/W", drawn["/lstm/upward/W"]},
        {"/controller/0/upward/b", drawn["/lstm/upward/b"]},
        {"/controller/0/lateral/W", drawn["/lstm/lateral/W"]},
        {"/interface/W",
         ct::concatenate({rows(0, w), rows(4 * w + 3, 1), rows(w, w), rows(4 * w + 4, 1),
                          rows(3 * w, w), rows(2 * w, w), rows(4 * w, 3), rows(4 * w + 5, 3)})},
        {"/interface/b", drawn["/interface/b"]},
        {"/output/W", drawn["/out/W"]},
        {"/output/b", drawn["/out/b"]}};
    for (const auto& [name, param] : dnc_.namedparams()) param.array().assign(own.at(name));
  }

  Variable operator()(const Variable& inputs) const {
    return dnc_(initial_, inputs).y[ct::slice(size_.length + 1)].reshape({-1, kBits});
  }

 private:
  Size size_;
  ct::DNC& dnc_;
  ct::DNCState initial_;
};

template <class Net>
class Training {
 public:
  explicit Training(const Size& size) : net_(weights_, size) {
    const ct::Array bits = Stream(kDataStream).integers({size.length, size.batch, kBits}, 2);
    const ct::Array x = ct::zeros({2 * size.length + 1, size.batch, kBits + 1});
    x[{ct::slice(0, size.length), ct::slice(), ct::slice(0, kBits)}].assign(bits);
    x[{size.length, ct::slice(), kBits}].fill(1);
    data = {x, bits.reshape({-1, kBits})};
  }

  Variable step(const Variables& batch) {
    return rmsprop_.minimize(sigmoid_cross_entropy(net_(batch[0]), batch[1]));
  }

  /// Inputs and targets.
  Variables data;

 private:
  Weights weights_;
  Net net_;
  ct::RMSprop rmsprop_{net_, {.lr = 1e-4}};
};

Size large(const Settings& settings) {
  return {.hidden = 100, .slots = 128, .width = 20, .batch = 20, .length = 20 * settings.scale};
}

}  // namespace

Cases dnc(const Settings& settings) {
  return {case_of<Training<Computer>>(settings, large(settings))};
}

Cases dnc_link(const Settings& settings) {
  return {case_of<Training<LibraryComputer>>(settings, large(settings))};
}

Cases dnc_small(const Settings& settings) {
  const Size size{
      .hidden = 64, .slots = 16, .width = 16, .batch = 1, .length = 10 * settings.scale};
  return {case_of<Training<Computer>>(settings, size)};
}

}  // namespace bench
