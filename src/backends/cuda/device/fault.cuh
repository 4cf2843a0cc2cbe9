#pragma once

#include "prelude.cuh"

/// The first bad index or matrix since the host last looked. It lies in the host's memory.
struct Fault {
  Word is_set;
  const char* function;
  Index wraps, index, axis, length;
  /// What is wrong with matrix `index` of `length`; null for a bad index.
  const char* flaw;
};

inline void report(Fault* first, const Fault& fault) {
  if (first->is_set == 0 && atomicCAS(&first->is_set, Word{0}, Word{1}) == 0) *first = fault;
}
