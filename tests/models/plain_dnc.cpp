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

}  // namespace

PlainDNC::PlainDNC(const DNC& model, int rows)
    : cells(model.options().layers, Values(model.options().hidden_size)),
      hidden(cells),
      memory(rows, Values(model.options().memory_width)),
      links(rows, Values(rows)),
      read_weights(model.options().read_heads, Values(rows)),
      read_vectors(model.options().read_heads, memory[0]),
      usage(rows),
      precedence(rows),
      write_weights(rows) {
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

Values PlainDNC::control(const Values& x) {
  const Values input = joined(x, read_vectors);
  for (std::size_t layer = 0; layer < cells.size(); ++layer) {
    const std::string link = "/controller/" + std::to_string(layer);
    const Values up =
        affine(link + "/upward", layer == 0 ? input : joined(input, {hidden[layer - 1]}));
    const Values side = affine(link + "/lateral", hidden[layer]);
    for (std::size_t j = 0; j < cells[layer].size(); ++j) {
      const auto gate = [&](int k) { return up[4 * j + k] + side[4 * j + k]; };
      double& cell = cells[layer][j];
      cell = std::tanh(gate(0)) * squash(gate(1)) + squash(gate(2)) * cell;
      hidden[layer][j] = squash(gate(3)) * std::tanh(cell);
    }
  }
  return joined({}, hidden);
}

Values PlainDNC::look_up(const Values& key, double strength) const {
  Values scores;
  for (const Values& row : memory) {
    scores.push_back(oneplus(strength) * dot(key, row) /
                     std::sqrt((dot(key, key) + 1e-6) * (dot(row, row) + 1e-6)));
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
    for (std::size_t j = 0; j < vector.size(); ++j) {
      memory[i][j] = memory[i][j] * (1 - w[i] * squash(erase[j])) + w[i] * vector[j];
    }
    for (std::size_t j = 0; j < w.size(); ++j) {
      links[i][j] = i == j ? 0 : (1 - w[i] - w[j]) * links[i][j] + w[i] * precedence[j];
    }
  }
  for (std::size_t i = 0; i < w.size(); ++i) precedence[i] = (1 - added(w)) * precedence[i] + w[i];
}

void PlainDNC::read(std::size_t head, const Values& content, const Values& modes) {
  const Values old = read_weights[head];
  std::ranges::fill(read_vectors[head], 0);
  for (std::size_t i = 0; i < old.size(); ++i) {
    double weight = modes[1] * content[i];
    for (std::size_t j = 0; j < old.size(); ++j) {
      weight += (modes[0] * links[j][i] + modes[2] * links[i][j]) * old[j];
    }
    read_weights[head][i] = weight;
    for (std::size_t j = 0; j < memory[i].size(); ++j)
      read_vectors[head][j] += weight * memory[i][j];
  }
}

Values PlainDNC::step(const Values& x) {
  const std::size_t heads = read_weights.size();
  const std::size_t width = memory[0].size();
  const Values h = control(x);
  const Values interface = affine("/interface", h);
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
  const Values free_gates = cut(heads);
  const double allocation_gate = squash(cut(1)[0]);
  const double write_gate = squash(cut(1)[0]);

  for (std::size_t i = 0; i < usage.size(); ++i) {
    usage[i] += write_weights[i] - usage[i] * write_weights[i];
    for (std::size_t head = 0; head < heads; ++head) {
      usage[i] *= 1 - squash(free_gates[head]) * read_weights[head][i];
    }
  }
  const Values free = allocation();
  const Values content = look_up(write_key, write_strength);
  for (std::size_t i = 0; i < usage.size(); ++i) {
    write_weights[i] =
        write_gate * (allocation_gate * free[i] + (1 - allocation_gate) * content[i]);
  }
  write(erase, vector);
  for (std::size_t head = 0; head < heads; ++head) {
    read(head, look_up(read_keys[head], read_strengths[head]), softmax_of(cut(3)));
  }
  return affine("/output", joined(h, read_vectors));
}

}  // namespace catena::test
