#pragma once

#include "dtypes.cuh"
#include "fault.cuh"
#include "nest.cuh"

/// One axis of the indexed array, whose positions an array gives.
struct Lookup {
  Positions positions;
  Index axis, length, stride;
};

/// The offset of an element that a bad index names.
constexpr Index kNowhere = kLowestIndex;

/// Pairs each item with its element of the indexed array. The nest's operands are the items, the
/// indexed array, and the positions of each lookup.
template <int Rank, int Lookups>
struct Indexer {
  struct Pair {
    Index item, element;
  };

  Pair locate(Index position) const {
    const auto at = nest.offsets(position);
    Pair pair{at[0], at[1]};
#pragma unroll
    for (int k = 0; k != Lookups; ++k) {
      const Lookup& lookup = lookups[k];
      const Index index = lookup.positions.read(at[2 + k]);
      if (index >= lookup.length || index < (wraps != 0 ? -lookup.length : 0)) {
        report(fault, {1, function, wraps, index, lookup.axis, lookup.length, nullptr});
        return {pair.item, kNowhere};
      }
      pair.element += (index < 0 ? index + lookup.length : index) * lookup.stride;
    }
    return pair;
  }

  Nest<Rank, 2 + Lookups> nest;
  Index count, wraps;
  const char* function;
  Fault* fault;
  Lookup lookups[Lookups == 0 ? 1 : Lookups];
};

/// An item with a bad index becomes zero.
template <int Rank, int Lookups, int Bytes, int Width>
struct Gather {
  using Items = Pack<Unit<Bytes>, Width>;

  void operator()() const {
    const Index position = thread_number() * Width;
    if (position >= indexer.count) return;
    const auto [item, element] = indexer.locate(position);
    *reinterpret_cast<Items*>(items + item) =
        element == kNowhere ? Items{} : *reinterpret_cast<const Items*>(indexed + element);
  }

  Indexer<Rank, Lookups> indexer;
  const Unit<Bytes>* indexed;
  Unit<Bytes>* items;
};

template <int D>
Stored<D> sum_of(Stored<D> a, Stored<D> b) {
  return convert<Stored<D>>(convert<Computed<D>>(a) + convert<Computed<D>>(b));
}

/// Adds items in whatever order the threads come. Elements have two bytes or more.
template <int Rank, int Lookups, int D>
struct ScatterAtOnce {
  using S = Stored<D>;

  void operator()() const {
    if (thread_number() >= indexer.count) return;
    const auto [item, element] = indexer.locate(thread_number());
    if (element == kNowhere) return;
    if constexpr (D == int64) {
      atomicAdd(reinterpret_cast<Word*>(indexed + element), static_cast<Word>(items[item]));
    } else if constexpr (sizeof(S) > 2) {
      atomicAdd(indexed + element, items[item]);
    } else {
      add_by_swapping(reinterpret_cast<unsigned short*>(indexed + element), items[item]);
    }
  }

  static void add_by_swapping(unsigned short* address, S item) {
    for (unsigned short seen = *address;;) {
      S value;
      unsigned short bits = seen;
      memcpy(&value, &bits, sizeof bits);
      value = sum_of<D>(value, item);
      memcpy(&bits, &value, sizeof bits);
      const unsigned short found = atomicCAS(address, seen, bits);
      if (found == seen) return;
      seen = found;
    }
  }

  Indexer<Rank, Lookups> indexer;
  S* indexed;
  const S* items;
};

/// Lists the pairs, for a scatter in order.
template <int Rank, int Lookups>
struct Locate {
  void operator()() const {
    if (thread_number() >= indexer.count) return;
    const auto [item, element] = indexer.locate(thread_number());
    items[thread_number()] = item;
    elements[thread_number()] = element;
  }

  Indexer<Rank, Lookups> indexer;
  Index *items, *elements;
};

/// Scatters slices whose starts are sorted by element. The first of each run of equal elements does
/// the whole run, so the result is the CPU's. Bad indices sort first, and stop an assignment.
template <int Rank, int D, int Adds>
struct ScatterInOrder {
  void operator()() const {
    Index rank = thread_number();
    const auto within = slice.offsets(slice_size.take_digit(rank));
    if (rank >= count) return;
    const auto element_at = [&](Index place) { return element_starts[order[place]]; };
    const Index element = element_at(rank);
    if (element == kNowhere || (Adds == 0 && element_at(0) == kNowhere)) return;
    if (rank > 0 && element_at(rank - 1) == element) return;
    Stored<D> value = indexed[element + within[1]];
    for (; rank < count && element_at(rank) == element; ++rank) {
      const Stored<D> item = items[item_starts[order[rank]] + within[0]];
      value = Adds != 0 ? sum_of<D>(value, item) : item;
    }
    indexed[element + within[1]] = value;
  }

  Nest<Rank, 2> slice;
  Divisor slice_size;
  Index count;
  const Index *item_starts, *element_starts, *order;
  Stored<D>* indexed;
  const Stored<D>* items;
};
