#pragma once

#include "kernels/launch.h"

namespace catena::cpu::CATENA_ISA {

void run(const primitive::Map& map, const Launch& work);
void run(const primitive::Reduce& reduce, const Launch& work);
void run(const primitive::ArgReduce& reduce, const Launch& work);
void run(const primitive::Scan& scan, const Launch& work);
void run(const primitive::Argsort& sort, const Launch& work);
void run(const primitive::Gather& gather, const Launch& work);
void run(const primitive::Scatter& scatter, const Launch& work);
void run(const primitive::Ctc& ctc, const Launch& work);
void run(const primitive::Concat& concat, const Launch& work);
void run(const primitive::Gemm& gemm, const Launch& work);
void run(const primitive::PackFactor& pack, const Launch& work);
void run(const primitive::PackedProduct& product, const Launch& work);
void run(const primitive::Unfold& unfold, const Launch& work);
void run(const primitive::FoldWindows& fold, const Launch& work);
void run(const primitive::MaxPool& pool, const Launch& work);
void run(const primitive::PoolRegions& pool, const Launch& work);
void run(const primitive::Random& random, const Launch& work);
void run(const primitive::Transfer& transfer, const Launch& work);
void run(const primitive::Factorize& factorize, const Launch& work);
void run(const primitive::SolveTriangular& triangle, const Launch& work);
void run(const primitive::Fourier& fourier, const Launch& work);
inline void run(const primitive::Exchange& exchange, const Launch& work) {
  exchange.run(work, exchange.detail);
}
void run(const primitive::SparseProduct& product, const Launch& work);
void run(const primitive::Softmax& softmax, const Launch& work);
void run(const primitive::LayerNorm& norm, const Launch& work);
void run(const primitive::Attention& attention, const Launch& work);
void run(const primitive::MemoryAccess& how, const Launch& work);
void run(const primitive::Convolution& convolution, const Launch& work);

bool supports(const primitive::Softmax& softmax, const Launch& work);
bool supports(const primitive::Convolution& convolution, const Launch& work);

// As Backend::prepare.
std::unique_ptr<Routine> prepare(const primitive::Map& map, const Launch& work,
                                 bool may_use_threads);
std::unique_ptr<Routine> prepare(const primitive::Concat& concat, const Launch& work,
                                 bool may_use_threads);
std::unique_ptr<Routine> prepare(const primitive::Gemm& gemm, const Launch& work,
                                 bool may_use_threads);

/// Copies between views of any dtypes and strides. `from` is broadcast to `to`.
void convert(const View& from, const View& to);

}  // namespace catena::cpu::CATENA_ISA
