#include "catena/array/dlpack.h"

#include <dlpack/dlpack.h>

#include <array>
#include <memory>

#include "array/step_recording.h"
#include "catena/array/creation.h"
#include "kernels/accelerator.h"

namespace catena {
namespace {

/// kDLBool, which the header has only from version 0.8.
constexpr std::uint8_t kBoolCode = 6;

/// By dtype.
constexpr std::array<std::uint8_t, 10> kCodes{kBoolCode, kDLInt,   kDLUInt,   kDLInt,   kDLInt,
                                              kDLInt,    kDLFloat, kDLBfloat, kDLFloat, kDLFloat};

DLDataType type_of(Dtype dtype) {
  return {kCodes[static_cast<std::size_t>(dtype)], static_cast<std::uint8_t>(8 * item_size(dtype)),
          1};
}

Dtype dtype_from(DLDataType type) {
  for (std::size_t index = 0; index < kCodes.size() && type.lanes == 1; ++index) {
    const auto dtype = static_cast<Dtype>(index);
    if (type.code == type_of(dtype).code && type.bits == type_of(dtype).bits) return dtype;
  }
  fail<DtypeError>("from_dlpack", "no dtype has the code {} with {} bits and {} lanes", type.code,
                   type.bits, type.lanes);
}

Device device_from(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return {};
  if (device.device_type == kDLCUDA) return {Device::Kind::cuda, device.device_id};
  fail<DeviceError>("from_dlpack", "the device type {} is neither the CPU nor CUDA",
                    static_cast<int>(device.device_type));
}

struct Exported {
  Array array;
  Shape shape;
  Strides strides;
  DLManagedTensor tensor = {};
};

struct Imported {
  ~Imported() {
    if (tensor == nullptr || tensor->deleter == nullptr) return;
    // The owner may reuse the memory at once, on a stream that does not wait for ours.
    if (!device.is_cpu()) accelerator_for(device).wait();
    tensor->deleter(tensor);
  }

  DLManagedTensor* tensor = nullptr;
  Device device;
};

}  // namespace

DLManagedTensor* to_dlpack(const Array& array, std::optional<void*> stream) {
  check_host_access("to_dlpack", array);
  const Device device = array.device();
  if (stream && !device.is_cpu()) {
    accelerator_for(device).hand_over(*stream);
  } else {
    synchronize(device);
  }
  auto* exported = new Exported{array, array.shape(), array.strides()};
  exported->tensor = {
      .dl_tensor = {.data = view_of(array).data,
                    .device = {device.is_cpu() ? kDLCPU : kDLCUDA, device.index()},
                    .ndim = array.ndim(),
                    .dtype = type_of(array.dtype()),
                    .shape = &exported->shape[0],
                    .strides = &exported->strides[0],
                    .byte_offset = 0},
      .manager_ctx = exported,
      .deleter = [](DLManagedTensor* self) { delete static_cast<Exported*>(self->manager_ctx); }};
  return &exported->tensor;
}

Array from_dlpack(DLManagedTensor* tensor) {
  if (tensor == nullptr) fail<ValueError>("from_dlpack", "the tensor is null");
  const DLTensor& from = tensor->dl_tensor;
  if (from.ndim < 0 || from.ndim > kMaxDims) {
    fail<ShapeError>("from_dlpack", "the tensor has {} axes, but an array at most {}", from.ndim,
                     kMaxDims);
  }
  const auto owner = std::make_shared<Imported>();
  MemoryOptions options{.owner = owner, .device = device_from(from.device)};
  if (from.strides != nullptr) options.strides = Strides(std::span(from.strides, from.ndim));
  void* data =
      from.data != nullptr ? static_cast<std::byte*>(from.data) + from.byte_offset : nullptr;
  Array array =
      from_memory(data, Shape(std::span(from.shape, from.ndim)), dtype_from(from.dtype), options);
  owner->tensor = tensor;
  owner->device = options.device;
  return array;
}

}  // namespace catena
