// The module's entry: each GPU behind the Accelerator interface.

#include <array>

#include "backends/cuda/graph.h"
#include "backends/cuda/group.h"
#include "backends/cuda/primitives.h"

namespace catena::cuda {
namespace {

class CudaAccelerator final : public Accelerator {
 public:
  explicit CudaAccelerator(int index) : gpu_(index) {}

  Gpu& gpu() { return gpu_; }

  void run(const Launch& work) override {
    const Turn turn(gpu_);
    std::visit(
        [&](const auto& how) {
          if constexpr (requires { cuda::run(gpu_, how, work); }) {
            cuda::run(gpu_, how, work);
          } else {
            fail<DeviceError>("launch", "the GPU lacks this fast path");
          }
        },
        work.primitive);
  }

  bool supports(const Launch& work) const override {
    const Turn turn(gpu_);
    return std::visit(
        [&](const auto& how) {
          if constexpr (requires { cuda::supports(gpu_, how, work); }) {
            return cuda::supports(gpu_, how, work);
          }
          return requires { cuda::run(gpu_, how, work); };
        },
        work.primitive);
  }

  std::byte* allocate(std::size_t bytes) override { return gpu_.allocator.allocate(bytes); }
  void deallocate(std::byte* block) noexcept override { gpu_.allocator.deallocate(block); }
  void release_memory() override { gpu_.allocator.release(); }
  MemoryStatistics statistics() const override { return gpu_.allocator.statistics(); }
  void reset_peaks() override { gpu_.allocator.reset_peaks(); }

  void synchronize() override {
    const Turn turn(gpu_);
    gpu_.synchronize();
  }

  void wait() noexcept override {
    const ContextScope scope(gpu_.context);
    driver().cuStreamSynchronize(gpu_.stream);
  }

  void* stream() const override { return gpu_.stream; }

  void hand_over(void* other_stream) override {
    gpu_.hand_over(static_cast<CUstream>(other_stream));
  }

  std::unique_ptr<LaunchGraph> capture(const std::function<void()>& launches) override {
    const Turn turn(gpu_);
    return capture_graph(gpu_, launches);
  }

  std::string new_group_key() override { return cuda::new_group_key(); }

  std::unique_ptr<DeviceGroup> join_group(const std::string& key, int rank, int size) override {
    return cuda::join_group(gpu_, key, rank, size);
  }

  std::string name() const override {
    std::array<char, 256> text{};
    check(driver().cuDeviceGetName(text.data(), text.size() - 1, gpu_.handle), "name the device");
    return text.data();
  }

 private:
  /// Threads take turns, since they share the stream, the caches and the libraries' handles.
  struct Turn {
    explicit Turn(Gpu& gpu) : lock(gpu.mutex), scope(gpu.context) {}

    std::scoped_lock<std::recursive_mutex> lock;
    ContextScope scope;
  };

  mutable Gpu gpu_;
};

Accelerator& open_device(int index) { return *new CudaAccelerator(index); }

}  // namespace

Gpu& gpu_of(Device device) { return static_cast<CudaAccelerator&>(accelerator_for(device)).gpu(); }

}  // namespace catena::cuda

extern "C" [[gnu::visibility("default")]] const catena::AcceleratorModule catena_module{
    CATENA_VERSION, catena::cuda::device_count, catena::cuda::open_device};
