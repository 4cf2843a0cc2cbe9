#include <new>

#include "array/internal.h"
#include "array/step_recording.h"
#include "catena/array/creation.h"
#include "core/memory.h"
#include "core/references.h"
#include "core/storage_ids.h"
#include "kernels/accelerator.h"

namespace catena {
namespace {

using detail::ArrayBody;

/// The body that owns a storage. A small array's elements follow it in the same block.
struct OwningBody : ArrayBody {
  Storage own;
};

constexpr std::size_t kHeaderBytes = 256;
static_assert(sizeof(OwningBody) <= kHeaderBytes && kHeaderBytes % memory::kAlignment == 0);

[[gnu::always_inline]] inline OwningBody* new_owner(const Shape& shape, const Strides& strides,
                                                    Dtype dtype, std::size_t inline_bytes) {
  const std::size_t block_bytes = kHeaderBytes + inline_bytes;
  auto* block = static_cast<std::byte*>(memory::allocate(block_bytes));
  // Field by field: for a list in braces the compiler first clears the whole header.
  auto* body = new (block) OwningBody;
  body->data = body->own.data = block + kHeaderBytes;
  body->storage = &body->own;
  body->dtype = dtype;
  body->shape = shape;
  body->strides = strides;
  body->block_bytes = static_cast<std::uint32_t>(block_bytes);
  body->own.id = new_storage_id();
  return body;
}

void move_to_accelerator(OwningBody& body, Device device, std::byte* data) {
  if (!uses_accelerators.load(std::memory_order_relaxed)) uses_accelerators = true;
  body.device = device;
  body.data = body.own.data = data;
}

[[gnu::noinline]] OwningBody* new_accelerator_array(const Shape& shape, const Strides& strides,
                                                    std::int64_t size, Dtype dtype, Device device) {
  Accelerator& accelerator = accelerator_for(device);
  const auto bytes = static_cast<std::size_t>(size * item_size(dtype));
  OwningBody* body = new_owner(shape, strides, dtype, 0);
  body->size = size;
  try {
    move_to_accelerator(*body, device, bytes != 0 ? accelerator.allocate(bytes) : nullptr);
  } catch (...) {
    detail::release(body);
    throw;
  }
  body->own.owned_bytes = bytes;
  return body;
}

[[gnu::noinline]] void free_elements(const Storage& storage, Device device) {
  if (device.is_cpu()) return memory::deallocate(storage.data, storage.owned_bytes);
  accelerator_for(device).deallocate(storage.data);
}

[[gnu::always_inline]] inline OwningBody* new_array(const Shape& shape, const Strides& strides,
                                                    std::int64_t size, Dtype dtype, Device device) {
  if (!device.is_cpu()) [[unlikely]] {
    return new_accelerator_array(shape, strides, size, dtype, device);
  }
  const auto bytes = static_cast<std::size_t>(size * item_size(dtype));
  const bool is_inline = bytes <= memory::kLargestPooled - kHeaderBytes;
  OwningBody* body = new_owner(shape, strides, dtype, is_inline ? bytes : 0);
  body->size = size;
  if (!is_inline) {
    try {
      body->data = body->own.data = static_cast<std::byte*>(memory::allocate(bytes));
    } catch (const OutOfMemoryError&) {
      detail::release(body);
      fail<OutOfMemoryError>("allocate", "cannot get {} bytes for a {} array of shape {}", bytes,
                             dtype, shape);
    }
    body->own.owned_bytes = bytes;
  }
  return body;
}

}  // namespace

void detail::release(ArrayBody* body) noexcept {
  while (drop_reference(body->references)) {
    ArrayBody* base = body->base;
    if (base == nullptr) {
      Storage& storage = *body->storage;
      if (storage.owned_bytes != 0) free_elements(storage, body->device);
      storage.~Storage();
      return memory::deallocate(body, body->block_bytes);
    }
    memory::deallocate(body, sizeof(ArrayBody));
    body = base;
  }
}

bool is_exclusive(const Array& array) {
  const auto is_alone = [](const ArrayBody* body) {
    return body->references.load(std::memory_order_acquire) == 1;
  };
  const ArrayBody* body = ArrayAccess::body(array);
  return body->dense && is_alone(body) && (body->base == nullptr || is_alone(body->base)) &&
         !body->storage->is_external;
}

Array allocate(const Shape& shape, Dtype dtype, Device device) {
  OwningBody* body = new_array(shape, shape, shape.elements(), dtype, device);
  set_contiguous_strides(body->shape, body->strides);
  return ArrayAccess::adopt(body);
}

Array allocate(const Shape& shape, const Strides& strides, Dtype dtype, Device device) {
  OwningBody* body = new_array(shape, strides, shape.elements(), dtype, device);
  describe_layout(*body);
  return ArrayAccess::adopt(body);
}

Array allocate_like(const View& model, Dtype dtype) {
  if (!model.dense) {
    return allocate(model.shape, strides_like(model.shape, model.strides), dtype, model.device);
  }
  OwningBody* body = new_array(model.shape, model.strides, model.size, dtype, model.device);
  body->contiguous = model.contiguous;
  return ArrayAccess::adopt(body);
}

Array restride(const Array& base, const Shape& shape, const Strides& strides, std::int64_t offset) {
  const View& from = view_of(base);
  if (this_thread.step != nullptr) this_thread.step->reach(base);
  ArrayBody* viewed = ArrayAccess::body(base);
  ArrayBody* owner = viewed->base != nullptr ? viewed->base : viewed;
  auto* body = new (memory::allocate(sizeof(ArrayBody))) ArrayBody;
  body->data = from.data;
  body->storage = from.storage;
  body->dtype = from.dtype;
  body->device = from.device;
  body->shape = shape;
  body->strides = strides;
  body->base = owner;
  owner->references.fetch_add(1, std::memory_order_relaxed);
  describe_layout(*body);
  if (body->size != 0) body->data += offset * item_size(from.dtype);
  return ArrayAccess::adopt(body);
}

Array from_memory(void* data, const Shape& shape, Dtype dtype, const MemoryOptions& options) {
  if (this_thread.step != nullptr) {
    this_thread.step->refuse("from_memory",
                             "the caller's memory may be gone or changed at a replay",
                             "wrap it before the call, and pass the array as an argument");
  }
  const bool is_empty = shape.elements() == 0;
  const Strides strides = options.strides ? *options.strides : contiguous_strides(shape);
  if (strides.ndim() != shape.ndim()) {
    fail<ShapeError>("from_memory", "the strides {} do not fit the shape {}", strides, shape);
  }
  if (data == nullptr && !is_empty) {
    fail<ValueError>("from_memory", "the pointer is null, but the shape is {}", shape);
  }
  if (reinterpret_cast<std::uintptr_t>(data) % item_size(dtype) != 0) {
    fail<ValueError>("from_memory", "the pointer is not aligned for {}", dtype);
  }
  if (!options.device.is_cpu()) accelerator_for(options.device);  // refuses one that is missing
  OwningBody* body = new_owner(shape, strides, dtype, 0);
  if (!is_empty) body->data = body->own.data = static_cast<std::byte*>(data);
  if (!options.device.is_cpu()) {
    move_to_accelerator(*body, options.device, static_cast<std::byte*>(data));
  }
  body->own.is_external = true;
  body->own.external_owner = options.owner;
  describe_layout(*body);
  return ArrayAccess::adopt(body);
}

}  // namespace catena
