#pragma once

#include "dnc_operands.cuh"

// The gradient of dnc_step.cuh, which takes its stages in reverse.
namespace catena::dnc {

template <class T>
struct Gradients {
  Gradients(const Layout& layout, Cursor<T>& operands)
      : now(operands.parts(layout)),
        read_vectors(operands.next()),
        old(operands.parts(layout)),
        interface(operands.next()),
        line(layout.line()),
        content(operands.next()),
        norms(content + line),
        write_weights(norms + line),
        retention(write_weights + line),
        allocation(retention + line),
        usage(allocation + line) {}

  T* followed(Size head, Size side) const { return usage + (1 + 2 * head + side) * line; }

  // These come in.
  Parts<T> now;
  const T* read_vectors;
  // These go out. On the way, the memory's and the links' hold the whole gradient of the new ones.
  Parts<T> old;
  T* interface;
  // Room for those of the values in between. The first two are of the look-up in hand.
  Size line;
  T *content, *norms, *write_weights, *retention, *allocation, *usage;
};

template <class V>
V sigmoid_slope(V y) {
  return y * (1 - y);
}

/// From the gradient of the weights, in `g.content`, to those of the key, its strength and its
/// mask. The memory's becomes this look-up's part plus `rest(j, at)`.
template <class Team, class T, class Rest>
void look_up_gradient(const Team& team, const Step<T>& s, const Gradients<T>& g, Size number,
                      const T* memory, const Rest& rest) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  const auto own = s.look_up(number);
  const T key_scale = s.factors[s.key(number)];
  const T strength = s.factors[s.strength(number)];
  const T along = team.total(rows, [&](auto at) { return at(own.weights) * at(g.content); });
  // It leaves the gradients of the dots, and twice those of the rows' squared norms.
  const T of_scale = team.total(rows, [&](auto at) {
    const V scale = at(own.row_scales);
    const V scaled = at(own.weights) * (at(g.content) - along) * scale;
    const V of_dot = at.put(g.content, strength * key_scale * scaled);
    at.put(g.norms, -(of_dot * scale) * (at(own.dots) * scale));
    return scaled * at(own.dots);
  });
  team.once([&] {
    g.interface[s.strength(number)] = of_scale * key_scale * s.gates[s.strength(number)];
  });
  const T of_key_norm = -(of_scale * strength * key_scale) * key_scale * key_scale;

  const T* key = s.interface + s.key(number);
  T* of_key = g.interface + s.key(number);
  const auto add_to_memory = [&](Size j, auto at) {
    const V value = at(memory + j * rows);
    const V part = key[j] * at(g.content) + at(g.norms) * value;
    at.put(g.old.memory + j * rows, rest(j, at) + own.squared_mask[j] * part);
    return value;
  };
  if (s.masks == 0) {
    return team.by_rows(
        s.width, rows, [&](Size j, auto at) { return add_to_memory(j, at) * at(g.content); },
        [&](Size j, T total) { of_key[j] = total + of_key_norm * key[j]; });
  }
  team.by_rows(
      s.width, rows,
      [&](Size j, auto at) {
        const V value = add_to_memory(j, at);
        return Two<V>{value * at(g.content), value * value * at(g.norms)};
      },
      [&](Size j, Two<T> totals) {
        of_key[j] = own.squared_mask[j] * (totals.first + of_key_norm * key[j]);
        const T gate = s.gates[s.mask(number) + j];
        const T twice = 2 * key[j] * totals.first + of_key_norm * key[j] * key[j] + totals.second;
        g.interface[s.mask(number) + j] = twice * (T(kLeastMask) + T(1 - kLeastMask) * gate) *
                                          T(1 - kLeastMask) * sigmoid_slope(gate);
      });
}

/// Shares the gradient of the read weights, in `g.content`, among the three modes.
template <class Team, class T>
void modes_gradient(const Team& team, const Step<T>& s, const Gradients<T>& g, Size head) {
  const T* modes = s.gates + s.modes(head);
  const auto share = [&](const T* weights, T mode, T* gradient) {
    return team.total(s.rows, [&](auto at) {
      const auto whole = at(g.content);
      at.put(gradient, mode * whole);
      return whole * at(weights);
    });
  };
  const T backward = share(s.sharpened(head, 0), modes[0], g.followed(head, 0));
  const T forward = share(s.sharpened(head, 1), modes[2], g.followed(head, 1));
  const T content = share(s.look_up(head).weights, modes[1], g.content);
  team.once([&] {
    const T along = modes[0] * backward + modes[1] * content + modes[2] * forward;
    T* out = g.interface + s.modes(head);
    out[0] = modes[0] * (backward - along);
    out[1] = modes[1] * (content - along);
    out[2] = modes[2] * (forward - along);
  });
}

template <class Team, class T>
void read_gradient(const Team& team, const Step<T>& s, const Gradients<T>& g, Size head) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  const T* of_vector = g.read_vectors + head * s.width;
  team.by_columns(
      s.width, rows, [&](Size j, auto at) { return of_vector[j] * at(s.now.memory + j * rows); },
      [&](auto at, V total) { at.put(g.content, total + at(g.now.read_weights + head * rows)); });
  if (s.has_links != 0) modes_gradient(team, s, g, head);
  const T* so_far = head == 0 ? g.now.memory : g.old.memory;
  const T* weights = s.now.read_weights + head * rows;
  look_up_gradient(team, s, g, head, s.now.memory, [=](Size j, auto at) {
    return at(so_far + j * rows) + of_vector[j] * at(weights);
  });
}

template <class Team, class T>
void sharpening_gradient(const Team& team, const Step<T>& s, const Gradients<T>& g, Size head,
                         Size side) {
  using V = typename Team::Value;
  const T* blunt = s.followed(head, side);
  const T* sharp = s.sharpened(head, side);
  T* gradient = g.followed(head, side);
  const Size place = s.sharpness(head) + side;
  const T power = s.factors[place];
  const T along = team.total(s.rows, [=](auto at) { return at(sharp) * at(gradient); });
  const T of_power = team.total(s.rows, [=](auto at) {
    const V of_score = at(sharp) * (at(gradient) - along);
    const V base = (at(blunt) < 0 ? V{} : at(blunt)) + T(kEps);
    at.put(gradient, at(blunt) > 0 ? of_score * power / base : V{});
    return of_score * Team::log(base);
  });
  team.once([&] { g.interface[place] = of_power * s.gates[place]; });
}

/// Sets the gradients of the old links, precedence and read weights, and adds to the write
/// weights'.
template <class Team, class T>
void links_gradient(const Team& team, const Step<T>& s, const Gradients<T>& g) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  for (Size head = 0; head < s.heads; ++head) {
    for (Size side = 0; s.sharpens != 0 && side < 2; ++side) {
      sharpening_gradient(team, s, g, head, side);
    }
    const T* before = s.old.read_weights + head * rows;
    const T* of_backward = g.followed(head, 0);
    const T* of_forward = g.followed(head, 1);
    const T* so_far = head == 0 ? g.now.links : g.old.links;
    T* of_before = g.old.read_weights + head * rows;
    team.by_rows(
        rows, rows,
        [&](Size i, auto at) {
          at.expect(s.old.links + i * rows);
          const V whole =
              at(so_far + i * rows) + of_forward[i] * at(before) + before[i] * at(of_backward);
          at.put(g.old.links + i * rows, at.number() == static_cast<T>(i) ? V{} : whole);
          return at(s.now.links + i * rows) * at(of_backward);
        },
        [=](Size i, T total) { of_before[i] = total; });
    team.by_columns(
        rows, rows, [&](Size i, auto at) { return of_forward[i] * at(s.now.links + i * rows); },
        [=](auto at, V total) { at.put(of_before, at(of_before) + total); });
  }

  const T* w = s.now.write_weights;
  const T unwritten = 1 - team.total(rows, [=](auto at) { return at(w); });
  const T of_total =
      team.total(rows, [&](auto at) { return at(g.now.precedence) * at(s.old.precedence); });
  team.by_rows(
      rows, rows,
      [&](Size i, auto at) {
        return at(g.old.links + i * rows) * (at(s.old.precedence) - at(s.old.links + i * rows));
      },
      [&](Size i, T total) { g.write_weights[i] += total + g.now.precedence[i] - of_total; });
  team.by_columns(
      rows, rows,
      [&](Size i, auto at) {
        const V whole = at(g.old.links + i * rows);
        at.put(g.old.links + i * rows, whole * (1 - w[i] - at(w)));
        return Two<V>{whole * at(s.old.links + i * rows), whole * w[i]};
      },
      [&](auto at, Two<V> totals) {
        at.put(g.write_weights, at(g.write_weights) - totals.first);
        at.put(g.old.precedence, totals.second + unwritten * at(g.now.precedence));
      });
}

template <class Team, class T>
void write_gradient(const Team& team, const Step<T>& s, const Gradients<T>& g) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  const T* w = s.now.write_weights;
  const T* erase = s.gates + s.erase();
  const T* vector = s.interface + s.vector();
  const auto kept = [&](auto at) { return s.deallocates != 0 ? at(s.retention) : V{} + 1; };
  team.by_columns(
      s.width, rows,
      [&](Size j, auto at) {
        const V whole = at(g.old.memory + j * rows);
        const V value = at(s.old.memory + j * rows);
        return Two<V>{whole * (vector[j] - value * kept(at) * erase[j]),
                      whole * value * (1 - at(w) * erase[j])};
      },
      [&](auto at, Two<V> totals) {
        at.put(g.write_weights, at(g.write_weights) + totals.first);
        at.put(g.retention, s.deallocates != 0 ? totals.second : V{});
      });
  team.by_rows(
      s.width, rows,
      [&](Size j, auto at) {
        const V written = at(g.old.memory + j * rows) * at(w);
        return Two<V>{written, written * at(s.old.memory + j * rows) * kept(at)};
      },
      [&](Size j, Two<T> totals) {
        g.interface[s.vector() + j] = totals.first;
        g.interface[s.erase() + j] = -totals.second * sigmoid_slope(erase[j]);
      });

  const T gate = s.gates[s.write_gate()];
  const T mix = s.gates[s.allocation_gate()];
  const T* content = s.look_up(s.heads).weights;
  const T of_mix = team.total(rows, [&](auto at) {
    const V gated = gate * at(g.write_weights);
    at.put(g.allocation, gated * mix);
    at.put(g.content, gated * (1 - mix));
    return gated * ((1 - at(s.now.usage)) * at(s.less_used) - at(content));
  });
  const T of_gate = team.total(rows, [&](auto at) { return at(g.write_weights) * at(w); });
  team.once([&] {
    g.interface[s.allocation_gate()] = of_mix * sigmoid_slope(mix);
    g.interface[s.write_gate()] = of_gate * (1 - gate);
  });
  look_up_gradient(team, s, g, s.heads, s.old.memory, [&](Size j, auto at) {
    return at(g.old.memory + j * rows) * kept(at) * (1 - at(w) * erase[j]);
  });
}

template <class Team, class T>
void usage_gradient(const Team& team, const Step<T>& s, const Gradients<T>& g) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  // Usages are often exactly 0, so the running product is differentiated without dividing.
  team.once([&] {
    T of_product = 0;
    for (Size rank = rows - 1; rank >= 0; --rank) {
      const auto row = static_cast<Size>(s.order[rank]);
      const T usage = s.now.usage[row];
      g.usage[row] = g.now.usage[row] + s.less_used[row] * (of_product - g.allocation[row]);
      of_product = g.allocation[row] * (1 - usage) + usage * of_product;
    }
  });
  team.each(rows, [&](auto at) {
    const V before = at(s.old.usage);
    const V written = at(s.old.write_weights);
    const V of_sum = at(g.usage) * at(s.retention);
    at.put(g.retention, at(g.retention) + at(g.usage) * (before + written - before * written));
    at.put(g.old.usage, of_sum * (1 - written));
    at.put(g.old.write_weights, of_sum * (1 - before));
  });
  const T* gates = s.gates + s.free_gate(0);
  team.by_rows(
      s.heads, rows,
      [&](Size head, auto at) {
        V of_factor = at(g.retention);
        for (Size other = 0; other < s.heads; ++other) {
          if (other != head) of_factor *= 1 - gates[other] * at(s.old.read_weights + other * rows);
        }
        T* of_weights = g.old.read_weights + head * rows;
        at.put(of_weights, (s.has_links != 0 ? at(of_weights) : V{}) - gates[head] * of_factor);
        return of_factor * at(s.old.read_weights + head * rows);
      },
      [&](Size head, T total) {
        g.interface[s.free_gate(head)] = -total * sigmoid_slope(gates[head]);
      });
}

template <class Team, class T>
void step_backward(const Team& team, const Layout& layout, Cursor<T> operands) {
  const Step<T> s(layout, operands);
  const Gradients<T> g(layout, operands);
  for (Size head = 0; head < s.heads; ++head) read_gradient(team, s, g, head);
  team.each(s.rows, [&](auto at) { at.put(g.write_weights, at(g.now.write_weights)); });
  if (s.has_links != 0) links_gradient(team, s, g);
  write_gradient(team, s, g);
  usage_gradient(team, s, g);
}

}  // namespace catena::dnc
