#include "plain_dnc.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace catena::test {
namespace {

double squash(double x) { return 1 / (1 + std::exp(-x)); }

double oneplus(double x) { return 1 + std::log1p(std::exp(x)); }

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double added(const Values& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

Values softmax_of(Values values) {
  for (double& value : values) value = std::exp(value);
  const double sum = added(values);
  for (double& value : values) value /= sum;
  return values;
}

Values joined(Values first, const Matrix& rest) {
  for (const Values& part : rest) first.insert(first.end(), part.begin(), part.end());
  return first;
}

Values sharpened_by(Values weights, double sharpness) {
  for (double& weight : weights) weight = std::pow(weight + 1e-6, oneplus(sharpness));
  const double sum = added(weights);
  for (double& weight : weights) weight /= sum;
  return weights;
}

/// The `count` largest, scaled to a sum of 1.
Values strongest_of(const Values& weights, std::int64_t count) {
  Values kept(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    std::int64_t ahead = 0;
    for (std::size_t j = 0; j < weights.size(); ++j) {
      ahead += std::pair(-weights[j], j) < std::pair(-weights[i], i) ? 1 : 0;
    }
    if (ahead < count) kept[i] = weights[i];
  }
  const double sum = added(kept);
  for (double& weight : kept) weight /= sum < 1e-6 ? 1 : sum;
  return kept;
}

}  // namespace

PlainDNC::PlainDNC(const DNC& model, int rows)
    : cells(model.options().layers, Values(model.options().hidden_size)),
      hidden(cells),
      memory(rows, Values(model.options().memory_width)),
      links(rows, Values(rows)),
      read_weights(model.options().read_heads, Values(rows)),
      read_vectors(model.options().read_heads, memory[0]),
      read_modes(model.options().read_heads, {0, 1, 0}),
      usage(rows),
      precedence(rows),
      write_weights(rows),
      options_(model.options()) {
  for (const auto& [name, param] : model.namedparams())
    weights_[name] = Naive(param.array()).values;
}

Values PlainDNC::affine(const std::string& link, const Values& x) const {
  const Values& w = weights_.at(link + "/W");
  Values y =
      weights_.contains(link + "/b") ? weights_.at(link + "/b") : Values(w.size() / x.size());
  for (std::size_t i = 0; i < w.size(); ++i) y.at(i / x.size()) += w[i] * x[i % x.size()];
  return y;
}

void PlainDNC::step_lstm(const std::string& link, const Values& x, Values& c, Values& h) const {
  const Values up = affine(link + "/upward", x);
  const Values side = affine(link + "/lateral", h);
  for (std::size_t j = 0; j < c.size(); ++j) {
    const auto gate = [&](int k) { return up[4 * j + k] + side[4 * j + k]; };
    c[j] = std::tanh(gate(0)) * squash(gate(1)) + squash(gate(2)) * c[j];
    h[j] = squash(gate(3)) * std::tanh(c[j]);
  }
}

void PlainDNC::look_ahead(const Array& xs) {
  Values c(options_.hidden_size);
  Values h = c;
  for (std::int64_t t = xs.shape()[0] - 1; options_.bidirectional && t >= 0; --t) {
    step_lstm("/backward", xs[t].to_vector<double>(), c, h);
    ahead_.push_back(h);
  }
}

Values PlainDNC::control(const Values& x) {
  const Values input = joined(x, read_vectors);
  for (std::size_t layer = 0; layer < cells.size(); ++layer) {
    const std::string link = "/controller/" + std::to_string(layer);
    const Values own = layer == 0 ? input : joined(input, {hidden[layer - 1]});
    if (options_.controller == DNCController::lstm) {
      step_lstm(link, own, cells[layer], hidden[layer]);
    } else {
      hidden[layer] = affine(link, own);
      for (double& value : hidden[layer]) value = std::tanh(value);
    }
  }
  Values all = joined({}, hidden);
  if (options_.bidirectional) {
    all = joined(all, {ahead_.back()});
    ahead_.pop_back();
  }
  return all;
}

Values PlainDNC::interface_of(const Values& h) const {
  Values all = affine("/interface", h);
  if (!options_.layer_normalization) return all;
  const auto count = static_cast<double>(all.size());
  const double centre = added(all) / count;
  const double deviation = std::sqrt(dot(all, all) / count - centre * centre + 1e-6);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = (all[i] - centre) / deviation * weights_.at("/norm/gamma")[i] +
             weights_.at("/norm/beta")[i];
  }
  return all;
}

Values PlainDNC::look_up(const Values& key, double strength, const Values& mask) const {
  const auto masked = [&](Values values) {
    for (std::size_t j = 0; j < mask.size(); ++j) values[j] *= 0.1 + 0.9 * squash(mask[j]);
    return values;
  };
  const Values sought = masked(key);
  Values scores;
  for (const Values& whole : memory) {
    const Values row = masked(whole);
    scores.push_back(oneplus(strength) * dot(sought, row) /
                     std::sqrt((dot(sought, sought) + 1e-6) * (dot(row, row) + 1e-6)));
  }
  return softmax_of(scores);
}

Values PlainDNC::allocation() const {
  Values shares;
  for (std::size_t i = 0; i < usage.size(); ++i) {
    double share = 1 - usage[i];
    for (std::size_t j = 0; j < usage.size(); ++j) {
      if (std::pair(usage[j], j) < std::pair(usage[i], i)) share *= usage[j];
    }
    shares.push_back(share);
  }
  return shares;
}

void PlainDNC::write(const Values& erase, const Values& vector) {
  const Values& w = write_weights;
  for (std::size_t i = 0; i < w.size(); ++i) {
    for (std::size_t head = 0; options_.deallocation && head < free_gates.size(); ++head) {
      for (double& value : memory[i]) value *= 1 - free_gates[head] * read_weights[head][i];
    }
    for (std::size_t j = 0; j < vector.size(); ++j) {
      memory[i][j] = memory[i][j] * (1 - w[i] * squash(erase[j])) + w[i] * vector[j];
    }
  }
}

void PlainDNC::link() {
  const bool is_sparse = options_.links == DNCLinks::sparse;
  const Values w = is_sparse ? strongest_of(write_weights, options_.sparse_links) : write_weights;
  const Values p = is_sparse ? strongest_of(precedence, options_.sparse_links) : precedence;
  for (std::size_t i = 0; i < w.size(); ++i) {
    for (std::size_t j = 0; j < w.size(); ++j) {
      links[i][j] = i == j ? 0 : (1 - w[i] - w[j]) * links[i][j] + w[i] * p[j];
      if (is_sparse && links[i][j] < 1.0 / static_cast<double>(options_.sparse_links))
        links[i][j] = 0;
    }
    precedence[i] = (1 - added(write_weights)) * precedence[i] + write_weights[i];
  }
}

void PlainDNC::read(std::size_t head, const Values& content, const Values& sharpness) {
  Values& weights = read_weights[head];
  Values backward(weights.size());
  Values forward(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    forward[i] = dot(links[i], weights);
    for (std::size_t j = 0; j < weights.size(); ++j) backward[i] += links[j][i] * weights[j];
  }
  if (options_.sharpening) {
    backward = sharpened_by(backward, sharpness[0]);
    forward = sharpened_by(forward, sharpness[1]);
  }
  std::ranges::fill(read_vectors[head], 0);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    weights[i] = dot(read_modes[head], {backward[i], content[i], forward[i]});
    for (std::size_t j = 0; j < memory[i].size(); ++j)
      read_vectors[head][j] += weights[i] * memory[i][j];
  }
}

Values PlainDNC::step(const Values& x) {
  const std::size_t heads = read_weights.size();
  const std::size_t width = memory[0].size();
  const Values h = control(x);
  const Values interface = interface_of(h);
  auto cut = [&, next = std::size_t{0}](std::size_t count) mutable {
    Values part(count);
    for (double& value : part) value = interface.at(next++);
    return part;
  };
  Matrix read_keys(heads);
  for (Values& key : read_keys) key = cut(width);
  const Values read_strengths = cut(heads);
  const Values write_key = cut(width);
  const double write_strength = cut(1)[0];
  const Values erase = cut(width);
  const Values vector = cut(width);
  free_gates = cut(heads);
  for (double& gate : free_gates) gate = squash(gate);
  allocation_gate = squash(cut(1)[0]);
  write_gate = squash(cut(1)[0]);
  if (options_.links != DNCLinks::none) {
    for (Values& modes : read_modes) modes = softmax_of(cut(3));
  }
  Matrix masks(heads + 1);
  for (Values& mask : masks) mask = cut(options_.masking ? width : 0);

  for (std::size_t i = 0; i < usage.size(); ++i) {
    usage[i] += write_weights[i] - usage[i] * write_weights[i];
    for (std::size_t head = 0; head < heads; ++head) {
      usage[i] *= 1 - free_gates[head] * read_weights[head][i];
    }
  }
  const Values free = allocation();
  const Values content = look_up(write_key, write_strength, masks.back());
  for (std::size_t i = 0; i < usage.size(); ++i) {
    write_weights[i] =
        write_gate * (allocation_gate * free[i] + (1 - allocation_gate) * content[i]);
  }
  write(erase, vector);
  link();
  for (std::size_t head = 0; head < heads; ++head) {
    read(head, look_up(read_keys[head], read_strengths[head], masks[head]),
         cut(options_.sharpening ? 2 : 0));
  }
  return affine("/output", joined(h, read_vectors));
}

}  // namespace catena::test
