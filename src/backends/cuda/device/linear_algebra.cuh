#pragma once

#include "dtypes.cuh"
#include "fault.cuh"
#include "math.cuh"
#include "team.cuh"

/// Contiguous square matrices, which teams factorise in place, one each. A team without a matrix
/// has no rows, but must still meet every barrier of its block.
template <class T>
struct Matrices {
  Index rows() const { return team.number() < count ? n : 0; }
  T& operator()(Index row, Index column) const {
    return data[(team.number() * n + row) * n + column];
  }

  /// Shares out the positions from `first` to the last.
  template <class Body>
  void for_line(Index first, const Body& body) const {
    for (Index at = first + team.lane(); at < rows(); at += team.size()) body(at);
  }

  /// Shares out the elements from (first, first) on, with neighbouring lanes along the rows.
  template <class Body>
  void for_corner(Index first, const Body& body) const {
    const int across = lesser(team.size(), 32);
    for (Index row = first + team.lane() / across; row < rows(); row += team.size() / across) {
      for (Index column = first + team.lane() % across; column < n; column += across) {
        body(row, column);
      }
    }
  }

  bool leads() const { return rows() != 0 && team.lane() == 0; }
  void refuse() const {
    if (function != nullptr) report(fault, {1, function, 0, team.number(), 0, count, flaw});
  }

  T* data;
  Index count, n;
  Team team;
  const char *function, *flaw;
  Fault* fault;
};

template <class T>
void swap_values(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

template <int D>
struct Lu {
  using T = Stored<D>;

  struct Candidate {
    double size;
    Index row;
  };

  /// The first of the largest elements from the diagonal down, where NaN is the largest.
  Index pivot_row(Index k) const {
    const auto better = [](Candidate p, Candidate q) {
      return q.size > p.size || (q.size == p.size && q.row < p.row) ? q : p;
    };
    Candidate best{-1, k};
    a.for_line(k, [&](Index row) {
      const double size = math::abs(a(row, k));
      best = better(best, {is_nan(size) ? -lowest<double>() : size, row});
    });
    return a.team.fold(best, better).row;
  }

  void operator()() const {
    int* own_order = order + a.team.number() * a.n;
    a.for_line(0, [&](Index row) { own_order[row] = static_cast<int>(row); });
    T parity = 1;
    for (Index k = 0; k < a.n; ++k) {
      const Index chosen = pivot_row(k);
      __syncthreads();
      if (chosen != k) {
        parity = -parity;
        if (a.leads()) swap_values(own_order[k], own_order[chosen]);
        a.for_line(0, [&](Index column) { swap_values(a(k, column), a(chosen, column)); });
      }
      __syncthreads();
      if (a.leads() && a(k, k) == 0) a.refuse();
      a.for_line(k + 1, [&](Index row) {
        if (a(k, k) != 0) a(row, k) /= a(k, k);
      });
      __syncthreads();
      a.for_corner(k + 1, [&](Index i, Index j) { a(i, j) -= a(i, k) * a(k, j); });
      __syncthreads();
    }
    if (a.leads()) sign[a.team.number()] = parity;
  }

  Matrices<T> a;
  int* order;
  T* sign;
};

template <int D>
struct Cholesky {
  void operator()() const {
    for (Index k = 0; k < a.n; ++k) {
      if (a.leads()) {
        if (a(k, k) <= 0) a.refuse();
        a(k, k) = math::sqrt(a(k, k));
      }
      __syncthreads();
      a.for_line(k + 1, [&](Index j) {
        a(k, j) /= a(k, k);
        a(j, k) = 0;
      });
      __syncthreads();
      a.for_corner(k + 1, [&](Index i, Index j) {
        if (j >= i) a(i, j) -= a(k, i) * a(k, j);
      });
      __syncthreads();
    }
  }

  Matrices<Stored<D>> a;
};

/// Jacobi's method. Each round of a sweep pairs off the rows as a tournament does, and turns all
/// pairs at once.
template <int Sweeps>
struct Eigh {
  struct Turn {
    double cosine, sine;

    void apply(double& p, double& q) const {
      const double old = p;
      p = cosine * old - sine * q;
      q = sine * old + cosine * q;
    }
  };

  /// Calls `body(turn, p, q, position)` for `width` positions of each pair of the round.
  template <class Body>
  void for_pairs(Index round, Index width, const Body& body) const {
    const Index pairs = (a.rows() + 1) / 2;
    const Index last = 2 * pairs - 1;
    for (Index at = a.team.lane(); at < pairs * width; at += a.team.size()) {
      const Index pair = at / width;
      const Index p = (round + pair) % last;
      const Index q = pair == 0 ? last : (round + last - pair) % last;
      if (q < a.n) body(turns[a.team.number() * pairs + pair], p, q, at % width);
    }
    __syncthreads();
  }

  /// Whether it turned any pair, on this thread.
  bool sweep(double* vectors_of_team) const {
    bool has_turned = false;
    for (Index round = 0; round < (a.n + 1) / 2 * 2 - 1; ++round) {
      for_pairs(round, 1, [&](Turn& turn, Index p, Index q, Index /*position*/) {
        turn = {1, 0};
        const double diagonal = math::sqrt(math::abs(a(p, p))) * math::sqrt(math::abs(a(q, q)));
        if (math::abs(a(p, q)) <= 0x1p-53 * diagonal) return;
        const double ratio = (a(q, q) - a(p, p)) / (2 * a(p, q));
        const double tangent =
            (ratio < 0 ? -1 : 1) / (math::abs(ratio) + math::sqrt(1 + ratio * ratio));
        const double cosine = 1 / math::sqrt(1 + tangent * tangent);
        turn = {cosine, tangent * cosine};
        has_turned = has_turned || math::abs(tangent) > 0;
      });
      for_pairs(round, a.n, [&](const Turn& turn, Index p, Index q, Index j) {
        turn.apply(a(p, j), a(q, j));
        turn.apply(vectors_of_team[p * a.n + j], vectors_of_team[q * a.n + j]);
      });
      for_pairs(round, a.n, [&](const Turn& turn, Index p, Index q, Index i) {
        turn.apply(a(i, p), a(i, q));
        if (i == p || i == q) a(i, p + q - i) = 0;
      });
    }
    return has_turned;
  }

  void operator()() const {
    double* vectors_of_team = vectors + a.team.number() * a.n * a.n;
    a.for_corner(0, [&](Index i, Index j) { vectors_of_team[i * a.n + j] = i == j ? 1 : 0; });
    const Team block{0, kThreadBits};
    for (int done = 0; done < Sweeps; ++done) {
      const int has_turned = sweep(vectors_of_team) ? 1 : 0;
      if (block.fold(has_turned, [](int p, int q) { return p | q; }) == 0) break;
    }
    a.for_line(0, [&](Index i) { values[a.team.number() * a.n + i] = a(i, i); });
  }

  Matrices<double> a;
  double *vectors, *values;
  Turn* turns;
};

/// A team takes one column of x, which holds b at first.
template <int D>
struct SolveTriangular {
  using T = Stored<D>;

  void operator()() const {
    const bool is_live = team.number() < count * columns;
    const Index matrix = team.number() / columns;
    const T* own_a = a + matrix * matrix_step;
    T* column = x + matrix * n * columns + team.number() % columns;
    for (Index done = 0; done < n; ++done) {
      const Index i = lower != 0 ? done : n - 1 - done;
      const Index first = lower != 0 ? 0 : i + 1;
      T sum = 0;
      for (Index j = first + team.lane(); is_live && j < first + done; j += team.size()) {
        sum += own_a[i * row_step + j * column_step] * column[j * columns];
      }
      sum = team.fold(sum, [](T p, T q) { return p + q; });
      if (is_live && team.lane() == 0) {
        const T divisor = unit_diagonal != 0 ? 1 : own_a[i * (row_step + column_step)];
        column[i * columns] = (column[i * columns] - sum) / divisor;
      }
      __syncthreads();
    }
  }

  const T* a;
  T* x;
  Index count, n, columns, matrix_step, row_step, column_step, lower, unit_diagonal;
  Team team;
};
