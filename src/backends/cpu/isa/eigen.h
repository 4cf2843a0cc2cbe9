#pragma once

#include <cstdint>

namespace catena::cpu::CATENA_ISA {

/// Replaces a contiguous symmetric matrix by its eigenvectors, as rows in the order of `values`.
void diagonalize(double* matrix, std::int64_t n, double* values);

}  // namespace catena::cpu::CATENA_ISA
