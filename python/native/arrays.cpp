#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <dlpack/dlpack.h>
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <memory>

#include "array/step_recording.h"
#include "catena/array/creation.h"
#include "catena/array/dlpack.h"
#include "catena/core/runtime.h"
#include "conversion.h"

namespace catena::python {
namespace {

/// The capsule that keeps our memory alive under a NumPy or CuPy view.
constexpr const char* kMemoryName = "catena.memory";
constexpr const char* kTensorName = "dltensor";

/// By Dtype. NumPy itself has no bfloat16.
constexpr std::array kTypeNumbers{NPY_BOOL,  NPY_INT8, NPY_UINT8,  NPY_INT16,   NPY_INT32,
                                  NPY_INT64, NPY_HALF, NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64};

/// The deleter of a storage's owner, by which `std::get_deleter` tells that it is a Python object.
struct PythonOwner {
  void operator()(void* object) const { drop_later(static_cast<PyObject*>(object)); }
  bool is_read_only;
};

PyArrayObject* as_numpy(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

std::optional<Dtype> dtype_from(const PyArray_Descr& type) {
  if (type.type_num == NPY_LONGLONG) return int64;
  if (type.type_num >= NPY_USERDEF) {
    const bool is_bfloat16 = std::string_view(type.typeobj->tp_name).ends_with("bfloat16");
    return is_bfloat16 ? std::optional(bfloat16) : std::nullopt;
  }
  const auto* found = std::ranges::find(kTypeNumbers, type.type_num);
  if (found == kTypeNumbers.end()) return {};
  return static_cast<Dtype>(found - kTypeNumbers.begin());
}

Array array_in(nb::handle memory) {
  void* pointer = PyCapsule_GetPointer(memory.ptr(), kMemoryName);
  if (pointer == nullptr) throw nb::python_error();
  auto* body = static_cast<detail::ArrayBody*>(pointer);
  body->references.fetch_add(1, std::memory_order_relaxed);
  return ArrayAccess::adopt(body);
}

nb::object memory_of(const Array& array) {
  detail::ArrayBody* body = ArrayAccess::body(array);
  nb::object capsule = own(PyCapsule_New(body, kMemoryName, [](PyObject* self) {
    detail::release(static_cast<detail::ArrayBody*>(PyCapsule_GetPointer(self, kMemoryName)));
    drop_pending();
  }));
  body->references.fetch_add(1, std::memory_order_relaxed);
  return capsule;
}

struct NumpyLayout {
  explicit NumpyLayout(PyArrayObject* array, Dtype type)
      : data(static_cast<std::byte*>(PyArray_DATA(array))), dtype(type) {
    for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
      shape.push_back(PyArray_DIM(array, axis));
      strides.push_back(PyArray_STRIDE(array, axis) / item_size(dtype));
    }
  }

  bool is_that_of(const View& view) const {
    return data == view.data && dtype == view.dtype && shape == view.shape &&
           strides == view.strides;
  }

  std::byte* data;
  Dtype dtype;
  Shape shape;
  Strides strides;
};

/// The array of ours that a NumPy array is a view of, so that writes to it are noticed.
std::optional<Array> own_array_under(nb::handle object, const NumpyLayout& layout) {
  PyObject* base = object.ptr();
  while (base != nullptr && PyArray_Check(base)) base = PyArray_BASE(as_numpy(base));
  if (base == nullptr || PyCapsule_IsValid(base, kMemoryName) == 0) return {};
  Array whole = array_in(base);
  const View& view = view_of(whole);
  if (layout.is_that_of(view)) return whole;
  if (layout.dtype != view.dtype || view.size == 0) return {};
  return restride(whole, layout.shape, layout.strides,
                  (layout.data - view.data) / item_size(view.dtype));
}

std::shared_ptr<void> owner_of(nb::handle object, bool is_read_only) {
  return {object.inc_ref().ptr(), PythonOwner{is_read_only}};
}

Array recorded_form(nb::handle object, Lifetime lifetime) {
  const nb::object adopted = bridge("adopt_in_step")(object, lifetime == Lifetime::lasting);
  return variable_in("static_graph", adopted).value.array();
}

bool needs_recorded_form(Lifetime lifetime) {
  return this_thread.step != nullptr && lifetime != Lifetime::outside;
}

Array borrow_numpy(nb::handle object, Lifetime lifetime) {
  PyArrayObject* array = as_numpy(object);
  const std::optional<Dtype> dtype = dtype_from(*PyArray_DESCR(array));
  if (!dtype || PyArray_NDIM(array) > kMaxDims) return {};
  if (!is_usable_in_place(object)) {
    auto* native = reinterpret_cast<PyArray_Descr*>(export_dtype(*dtype).release().ptr());
    return borrow_numpy(own(PyArray_FromArray(array, native, NPY_ARRAY_ENSURECOPY)), lifetime);
  }
  const NumpyLayout layout(array, *dtype);
  if (std::optional<Array> ours = own_array_under(object, layout)) return *std::move(ours);
  if (needs_recorded_form(lifetime)) return recorded_form(object, lifetime);
  const UnrecordedScope unrecorded;
  return from_memory(
      layout.data, layout.shape, *dtype,
      {.strides = layout.strides, .owner = owner_of(object, !PyArray_ISWRITEABLE(array))});
}

std::optional<Array> borrow_cupy(nb::handle object, Lifetime lifetime) {
  const nb::object found = bridge("describe_gpu_array")(object);
  if (found.is_none()) return {};
  if (PyCapsule_IsValid(found.ptr(), kMemoryName) != 0) return array_in(found);
  if (!PyTuple_Check(found.ptr())) return Array();
  if (needs_recorded_form(lifetime)) return recorded_form(object, lifetime);
  // Not through DLPack, in which CuPy garbles negative strides, and whose deleter would have to
  // wait for the GPU. On the stream that we share it is enough to keep the object.
  Reader reader("array");
  const UnrecordedScope unrecorded;
  return from_memory(PyLong_AsVoidPtr(nb::object(found[0]).ptr()), reader.read<Shape>(found[1]),
                     reader.read<Dtype>(found[2]),
                     {.strides = reader.read<Shape>(found[3]),
                      .owner = owner_of(object, false),
                      .device = reader.read<Device>(found[4])});
}

bool is_broadcast(const View& view) {
  for (int axis = 0; !view.dense && axis < view.shape.ndim(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] == 0) return true;
  }
  return false;
}

nb::object export_numpy(const Array& array) {
  const View& view = view_of(array);
  const std::shared_ptr<void>& owner = view.storage->external_owner;
  if (std::get_deleter<PythonOwner>(owner) != nullptr) {
    const nb::handle source = static_cast<PyObject*>(owner.get());
    PyArrayObject* given = as_numpy(source);
    if (PyArray_NDIM(given) <= kMaxDims && is_usable_in_place(source) &&
        dtype_from(*PyArray_DESCR(given)) == view.dtype &&
        NumpyLayout(given, view.dtype).is_that_of(view)) {
      return nb::borrow(source);
    }
  }
  std::array<npy_intp, kMaxDims> shape{};
  std::array<npy_intp, kMaxDims> strides{};
  for (int axis = 0; axis < view.shape.ndim(); ++axis) {
    shape[axis] = view.shape[axis];
    strides[axis] = view.strides[axis] * item_size(view.dtype);
  }
  const int flags = is_read_only(array) || is_broadcast(view) ? 0 : NPY_ARRAY_WRITEABLE;
  auto* type = reinterpret_cast<PyArray_Descr*>(export_dtype(view.dtype).release().ptr());
  if (view.size == 0) return own(PyArray_Empty(view.shape.ndim(), shape.data(), type, 0));
  nb::object result = own(PyArray_NewFromDescr(&PyArray_Type, type, view.shape.ndim(), shape.data(),
                                               strides.data(), view.data, flags, nullptr));
  if (PyArray_SetBaseObject(as_numpy(result), memory_of(array).release().ptr()) != 0) {
    throw nb::python_error();
  }
  return result;
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

bool is_numpy_array(nb::handle object) { return PyArray_Check(object.ptr()); }
bool is_usable_in_place(nb::handle numpy_array) {
  PyArrayObject* array = as_numpy(numpy_array);
  return PyArray_ISALIGNED(array) && PyArray_ISNOTSWAPPED(array) &&
         reinterpret_cast<std::uintptr_t>(PyArray_DATA(array)) % PyArray_ITEMSIZE(array) == 0;
}
bool is_numpy_scalar(nb::handle object) { return PyArray_IsScalar(object.ptr(), Generic); }

std::optional<Array> borrow_array(nb::handle object, Lifetime lifetime) {
  if (is_numpy_array(object)) return borrow_numpy(object, lifetime);
  return borrow_cupy(object, lifetime);
}

Array convert_array(const char* function, nb::handle object) {
  if (std::optional<Array> array = borrow_array(object); array && array->defined()) {
    return *std::move(array);
  }
  const nb::object converted = bridge("convert_array")(object);
  const std::optional<Array> array = borrow_array(converted);
  if (!array || !array->defined()) refuse_array(function, converted);
  return *array;
}

void refuse_array(const char* function, nb::handle object) {
  const int ndim = nb::cast<int>(object.attr("ndim"));
  if (ndim > kMaxDims) {
    fail<ShapeError>(function, "an array has {} axes, but the limit is {}", ndim, kMaxDims);
  }
  fail<DtypeError>(function, "cannot compute with the dtype {}",
                   nb::str(nb::object(object.attr("dtype"))).c_str());
}

bool is_read_only(const Array& array) {
  const auto* owner = std::get_deleter<PythonOwner>(view_of(array).storage->external_owner);
  return owner != nullptr && owner->is_read_only;
}

nb::object export_array(const Array& array) {
  check_host_access("array", array);
  if (array.device().is_cpu()) return export_numpy(array);
  return bridge("export_gpu_array")(memory_of(array), array.device().index());
}

nb::object dlpack_capsule(nb::handle memory) {
  const Array array = array_in(memory);
  DLManagedTensor* tensor = to_dlpack(array, cuda_stream(array.device()));
  return own(PyCapsule_New(tensor, kTensorName, [](PyObject* self) {
    // A receiver renames the capsule, and calls the deleter itself.
    if (PyCapsule_IsValid(self, kTensorName) == 0) return;
    auto* unused = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(self, kTensorName));
    unused->deleter(unused);
  }));
}

nb::object export_dtype(Dtype dtype) {
  if (dtype == bfloat16) return bridge("bfloat16_dtype")();
  return own(reinterpret_cast<PyObject*>(
      PyArray_DescrFromType(kTypeNumbers[static_cast<std::size_t>(dtype)])));
}

Dtype convert_dtype(const char* function, nb::handle object) {
  if (PyUnicode_Check(object.ptr()) &&
      PyUnicode_CompareWithASCIIString(object.ptr(), "bfloat16") == 0) {
    return bfloat16;
  }
  PyArray_Descr* type = nullptr;
  if (PyArray_DescrConverter(object.ptr(), &type) == 0) throw nb::python_error();
  const nb::object held = nb::steal(reinterpret_cast<PyObject*>(type));
  const std::optional<Dtype> dtype = dtype_from(*type);
  if (!dtype) fail<DtypeError>(function, "cannot compute with the dtype {}", nb::str(held).c_str());
  return *dtype;
}

}  // namespace catena::python
