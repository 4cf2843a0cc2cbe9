#pragma once

#include "backends/cuda/gpu.h"

namespace catena::cuda {

void run(Gpu& gpu, const primitive::Map& how, const Launch& work);
void run(Gpu& gpu, const primitive::MapMany& how, const Launch& work);
void run(Gpu& gpu, const primitive::Reduce& how, const Launch& work);
void run(Gpu& gpu, const primitive::ArgReduce& how, const Launch& work);
void run(Gpu& gpu, const primitive::Scan& how, const Launch& work);
void run(Gpu& gpu, const primitive::Argsort& how, const Launch& work);
void run(Gpu& gpu, const primitive::Gather& how, const Launch& work);
void run(Gpu& gpu, const primitive::Scatter& how, const Launch& work);
void run(Gpu& gpu, const primitive::Concat& how, const Launch& work);
void run(Gpu& gpu, const primitive::Gemm& how, const Launch& work);
void run(Gpu& gpu, const primitive::Unfold& how, const Launch& work);
void run(Gpu& gpu, const primitive::FoldWindows& how, const Launch& work);
void run(Gpu& gpu, const primitive::MaxPool& how, const Launch& work);
void run(Gpu& gpu, const primitive::PoolRegions& how, const Launch& work);
void run(Gpu& gpu, const primitive::Random& how, const Launch& work);
void run(Gpu& gpu, const primitive::Transfer& how, const Launch& work);
void run(Gpu& gpu, const primitive::Factorize& how, const Launch& work);
void run(Gpu& gpu, const primitive::SolveTriangular& how, const Launch& work);
void run(Gpu& gpu, const primitive::Fourier& how, const Launch& work);
void run(Gpu& gpu, const primitive::Softmax& how, const Launch& work);
void run(Gpu& gpu, const primitive::LayerNorm& how, const Launch& work);
void run(Gpu& gpu, const primitive::Attention& how, const Launch& work);
void run(Gpu& gpu, const primitive::MemoryAccess& how, const Launch& work);
void run(Gpu& gpu, const primitive::Convolution& how, const Launch& work);
void run(Gpu& gpu, const primitive::AveragePool& how, const Launch& work);
void run(Gpu& gpu, const primitive::BatchNorm& how, const Launch& work);

bool supports(Gpu& gpu, const primitive::Attention& how, const Launch& work);
bool supports(Gpu& gpu, const primitive::Convolution& how, const Launch& work);
bool supports(Gpu& gpu, const primitive::AveragePool& how, const Launch& work);
bool supports(Gpu& gpu, const primitive::BatchNorm& how, const Launch& work);

/// Broadcasts and converts `from` into `to`, or adds it there.
void copy(Gpu& gpu, const View& from, const View& to, bool accumulate = false);

/// A dtype as a kernel's template argument.
constexpr int code_of(Dtype dtype) { return static_cast<int>(dtype); }
constexpr int bytes_of(Dtype dtype) { return static_cast<int>(item_size(dtype)); }

}  // namespace catena::cuda
