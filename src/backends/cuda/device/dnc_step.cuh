#pragma once

#include "dnc_operands.cuh"

// One step of the DNC's memory access. models/dnc_memory.cpp has the same in whole arrays.
namespace catena::dnc {

template <class Team, class T>
void softmax_in_place(const Team& team, Size count, T* x) {
  const T peak = team.largest(count, [=](auto at) { return at(x); });
  const T scale =
      1 / team.total(count, [=](auto at) { return at.put(x, Team::exp(at(x) - peak)); });
  team.each(count, [=](auto at) { at.put(x, at(x) * scale); });
}

template <class Team, class T>
void activate_interface(const Team& team, const Step<T>& s) {
  const auto one_plus = [&](Size first, Size count) {
    team.each(count, [&](auto at) {
      at.put(s.factors + first, 1 + Team::softplus(at(s.interface + first)));
    });
  };
  team.each(s.interface_size(), [&](auto at) { at.put(s.gates, Team::sigmoid(at(s.interface))); });
  one_plus(s.strength(0), s.heads);
  one_plus(s.strength(s.heads), 1);
  one_plus(s.sharpness(0), s.interface_size() - s.sharpness(0));
  for (Size head = 0; s.has_links != 0 && head < s.heads; ++head) {
    T* modes = s.gates + s.modes(head);
    team.each(3, [&](auto at) { at.put(modes, at(s.interface + s.modes(head))); });
    softmax_in_place(team, 3, modes);
  }
}

template <class Team, class T>
void look_up(const Team& team, const Step<T>& s, Size number, const T* memory) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  const auto own = s.look_up(number);
  const T* key = s.interface + s.key(number);
  const T squared_norm = team.total(s.width, [&](auto at) {
    const V mask =
        s.masks != 0 ? T(kLeastMask) + T(1 - kLeastMask) * at(s.gates + s.mask(number)) : V{} + 1;
    return at.put(own.squared_mask, mask * mask) * at(key) * at(key);
  });
  const T key_scale = Team::inverse_root(squared_norm + T(kEps));
  team.once([&] { s.factors[s.key(number)] = key_scale; });

  if (s.masks != 0 || number == 0 || number == s.heads) {
    team.by_columns(
        s.width, rows,
        [=](Size j, auto at) {
          const V value = at(memory + j * rows);
          const V masked = own.squared_mask[j] * value;
          return Two<V>{key[j] * masked, value * masked};
        },
        [=](auto at, Two<V> totals) {
          at.put(own.dots, totals.first);
          at.put(own.row_scales, 1 / Team::sqrt(totals.second + T(kEps)));
        });
  } else {
    team.by_columns(
        s.width, rows, [=](Size j, auto at) { return key[j] * at(memory + j * rows); },
        [=](auto at, V total) { at.put(own.dots, total); });
  }
  const T scale = s.factors[s.strength(number)] * key_scale;
  team.each(rows, [=](auto at) { at.put(own.weights, scale * at(own.dots) * at(own.row_scales)); });
  softmax_in_place(team, rows, own.weights);
}

template <class Team, class T>
void update_usage(const Team& team, const Step<T>& s) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  // NaN must have a place in the order too. `less_used` holds the keys until the order is known.
  T* keys = s.less_used;
  team.each(rows, [&](auto at) {
    V kept = V{} + 1;
    for (Size head = 0; head < s.heads; ++head) {
      kept *= 1 - s.gates[s.free_gate(head)] * at(s.old.read_weights + head * rows);
    }
    const V before = at(s.old.usage);
    const V written = at(s.old.write_weights);
    const V usage = (before + written - before * written) * at.put(s.retention, kept);
    at.put(s.now.usage, usage);
    at.put(keys, usage <= T(1e30) ? usage : V{} + T(1e30));
  });
  // Counting has no branches, and for these sizes beats sorting.
  team.by_columns(
      rows, rows,
      [&](Size other, auto at) {
        if (s.has_links != 0) at.expect(s.now.links + other * rows);
        const V not_above = keys[other] <= at(keys) ? V{} + 1 : V{};
        const V below = keys[other] < at(keys) ? V{} + 1 : V{};
        return static_cast<T>(other) < at.number() ? not_above : below;
      },
      [&](auto at, V rank) { at.put(s.ranks, rank); });
  team.once([&] {
    for (Size row = 0; row < rows; ++row) {
      s.order[static_cast<Size>(s.ranks[row])] = static_cast<T>(row);
    }
    T product = 1;
    for (Size rank = 0; rank < rows; ++rank) {
      const auto row = static_cast<Size>(s.order[rank]);
      s.less_used[row] = product;
      product *= s.now.usage[row];
    }
  });
}

template <class Team, class T>
void write_memory(const Team& team, const Step<T>& s) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  look_up(team, s, s.heads, s.old.memory);
  const T* content = s.look_up(s.heads).weights;
  const T gate = s.gates[s.write_gate()];
  const T mix = s.gates[s.allocation_gate()];
  team.each(rows, [&](auto at) {
    const V allocation = (1 - at(s.now.usage)) * at(s.less_used);
    at.put(s.now.write_weights, gate * (at(content) + mix * (allocation - at(content))));
  });
  const T* erase = s.gates + s.erase();
  const T* vector = s.interface + s.vector();
  team.each(s.width, rows, [&](Size j, auto at) {
    V value = at(s.old.memory + j * rows);
    if (s.deallocates != 0) value *= at(s.retention);
    at.put(s.now.memory + j * rows,
           value + at(s.now.write_weights) * (vector[j] - value * erase[j]));
  });
}

template <class Team, class T>
void follow_links(const Team& team, const Step<T>& s) {
  using V = typename Team::Value;
  const Size rows = s.rows;
  const T* w = s.now.write_weights;
  const T unwritten = 1 - team.total(rows, [=](auto at) { return at(w); });
  team.each(rows,
            [&](auto at) { at.put(s.now.precedence, unwritten * at(s.old.precedence) + at(w)); });
  const auto link = [&](Size i, auto at) { return at(s.now.links + i * rows); };
  const auto update = [&](Size i, auto at) {
    const V value = (1 - w[i] - at(w)) * at(s.old.links + i * rows) + w[i] * at(s.old.precedence);
    return at.put(s.now.links + i * rows, at.number() == static_cast<T>(i) ? V{} : value);
  };
  for (Size head = 0; head < s.heads; ++head) {
    const T* before = s.old.read_weights + head * rows;
    T* backward = s.followed(head, 0);
    T* forward = s.followed(head, 1);
    const auto go_forward = [&](const auto& get) {
      team.by_rows(
          rows, rows, [&](Size i, auto at) { return get(i, at) * at(before); },
          [=](Size i, T total) { forward[i] = total; });
    };
    head == 0 ? go_forward(update) : go_forward(link);
    team.by_columns(
        rows, rows, [&](Size i, auto at) { return before[i] * link(i, at); },
        [=](auto at, V total) { at.put(backward, total); });

    for (Size side = 0; s.sharpens != 0 && side < 2; ++side) {
      const T power = s.factors[s.sharpness(head) + side];
      const T* blunt = s.followed(head, side);
      T* sharp = s.sharpened(head, side);
      team.each(rows, [=](auto at) {
        at.put(sharp, power * Team::log((at(blunt) < 0 ? V{} : at(blunt)) + T(kEps)));
      });
      softmax_in_place(team, rows, sharp);
    }
  }
}

template <class Team, class T>
void read_memory(const Team& team, const Step<T>& s, Size head, T* vector) {
  const Size rows = s.rows;
  look_up(team, s, head, s.now.memory);
  const T* content = s.look_up(head).weights;
  T* weights = s.now.read_weights + head * rows;
  if (s.has_links != 0) {
    const T* modes = s.gates + s.modes(head);
    const T* backward = s.sharpened(head, 0);
    const T* forward = s.sharpened(head, 1);
    team.each(rows, [=](auto at) {
      at.put(weights, modes[0] * at(backward) + modes[1] * at(content) + modes[2] * at(forward));
    });
  } else {
    team.each(rows, [=](auto at) { at.put(weights, at(content)); });
  }
  team.by_rows(
      s.width, rows, [&](Size j, auto at) { return at(weights) * at(s.now.memory + j * rows); },
      [=](Size j, T total) { vector[j] = total; });
}

template <class Team, class T>
void step_forward(const Team& team, const Layout& layout, Cursor<T> operands) {
  const Step<T> s(layout, operands);
  T* read_vectors = operands.next();
  activate_interface(team, s);
  update_usage(team, s);
  write_memory(team, s);
  if (s.has_links != 0) follow_links(team, s);
  for (Size head = 0; head < s.heads; ++head) {
    read_memory(team, s, head, read_vectors + head * s.width);
  }
}

}  // namespace catena::dnc
