#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <unordered_map>

#include "backends/cuda/driver.h"
#include "backends/cuda/geometry.h"
#include "core/small_vector.h"
#include "kernels/program.h"

namespace catena::cuda {

/// An int32 or int64 array as a kernel's argument.
struct Positions {
  const View& view;
};

/// A LoopNest as a kernel's argument, filled up to `rank` loops.
struct Nest {
  const LoopNest& loops;
  int rank;
};

/// One of the structs in device/, with its template arguments and the values of its members.
class Kernel {
 public:
  /// The names are literals. A formula becomes the first template argument.
  Kernel(const char* header, const char* name, std::initializer_list<int> constants,
         const Program* formula = nullptr);

  void add_constant(int constant) { constants_.emplace_back(constant); }

  /// Appends members.
  template <class... Members>
  Kernel& pass(const Members&... members) {
    (put(members), ...);
    return *this;
  }

 private:
  friend class KernelTable;

  void put(std::integral auto number) { words_.emplace_back(static_cast<std::uint64_t>(number)); }
  void put(double number) { put(std::bit_cast<std::uint64_t>(number)); }
  void put(const void* address) { put(reinterpret_cast<std::uintptr_t>(address)); }
  void put(Team team) { pass(team.first_bit, team.bits); }
  void put(Positions positions) { pass(positions.view.data, positions.view.dtype == int64); }
  void put(Divisor divisor);
  void put(Nest nest);

  std::string source() const;

  const char* header_;
  const char* name_;
  const Program* formula_;
  SmallVector<int, 24> constants_;
  SmallVector<std::uint64_t, 128> words_;
};

/// The kernels that one device has loaded.
class KernelTable {
 public:
  /// The stream may change.
  KernelTable(const CUstream& stream, int architecture)
      : stream_(stream), architecture_(architecture) {}

  /// Compiles the kernel on first use. The grid is `blocks` by `parts`, and may be empty.
  void launch(const Kernel& kernel, std::int64_t blocks, std::int64_t parts = 1);

 private:
  CUfunction function_of(const Kernel& kernel);

  const CUstream& stream_;
  int architecture_;
  std::string key_;
  std::unordered_map<std::string, CUfunction> functions_;
};

}  // namespace catena::cuda
