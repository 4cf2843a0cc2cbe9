#include "interpreter.h"

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "catena/distributions/distribution.h"
#include "core/fork_safe_mutex.h"

namespace catena::python {
namespace {

constinit std::atomic<int> unlocked_threads = 0;
constinit thread_local PyThreadState* parked_state = nullptr;
constinit std::atomic<bool> has_pending = false;

std::vector<PyObject*>& pending() {
  static auto* const objects = new std::vector<PyObject*>;
  return *objects;
}

void unlock() {
  // A child has none of the other threads.
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { unlocked_threads = 0; });
  ++unlocked_threads;
  parked_state = PyEval_SaveThread();
}

void relock() {
  --unlocked_threads;
  try {
    PyEval_RestoreThread(std::exchange(parked_state, nullptr));
  } catch (const abi::__forced_unwind&) {
    park_thread();
  }
}

/// In `catena.errors`.
const char* class_for(const Error& error) {
  if (typeid(error) == typeid(ShapeError)) return "ShapeError";
  if (typeid(error) == typeid(DtypeError)) return "DtypeError";
  if (typeid(error) == typeid(AxisError)) return "AxisError";
  if (typeid(error) == typeid(IndexError)) return "BoundsError";
  if (typeid(error) == typeid(ValueError)) return "ArgumentError";
  if (typeid(error) == typeid(GraphError)) return "GraphError";
  if (typeid(error) == typeid(RecordingError)) return "RecordingError";
  if (typeid(error) == typeid(NanError)) return "NanError";
  if (typeid(error) == typeid(OutOfMemoryError)) return "OutOfMemoryError";
  if (typeid(error) == typeid(DeviceError)) return "DeviceError";
  if (typeid(error) == typeid(FileError)) return "FileError";
  if (typeid(error) == typeid(NotImplementedError)) return "MissingMethodError";
  if (typeid(error) == typeid(DistributedError)) return "DistributedError";
  return "Error";
}

void raise_library_error(const Error& error) {
  // A message may quote a path that is not UTF-8.
  const nb::object text = own(PyUnicode_DecodeFSDefault(error.what()));
  PyErr_SetObject(nb::module_::import_("catena.errors").attr(class_for(error)).ptr(), text.ptr());
}

}  // namespace

constinit thread_local std::uint64_t adopted_settings = 0;

void park_thread() {
  for (;;) pause();
}

Unlocked::Unlocked() { unlock(); }
Unlocked::~Unlocked() { relock(); }

Locked::Locked() : was_unlocked_(parked_state != nullptr) {
  if (was_unlocked_) relock();
  state_ = PyThreadState_Get();
}

Locked::~Locked() {
  if (_PyThreadState_UncheckedGet() != state_) park_thread();
  if (was_unlocked_) unlock();
}

bool is_quiet() { return unlocked_threads == 0; }

void wait_until_quiet() {
  while (!is_quiet()) usleep(20);
}

void drop_later(PyObject* object) noexcept {
  const std::scoped_lock lock(fork_safe_mutex<Held>());
  pending().push_back(object);
  has_pending.store(true, std::memory_order_relaxed);
}

void drop_pending() noexcept {
  static thread_local bool is_dropping = false;
  if (!has_pending.load(std::memory_order_relaxed) || std::exchange(is_dropping, true)) return;
  for (;;) {
    PyObject* object = nullptr;
    {
      const std::scoped_lock lock(fork_safe_mutex<Held>());
      has_pending.store(pending().size() > 1, std::memory_order_relaxed);
      if (pending().empty()) break;
      object = pending().back();
      pending().pop_back();
    }
    try {
      Py_DECREF(object);
    } catch (const abi::__forced_unwind&) {
      park_thread();
    }
  }
  is_dropping = false;
}

nb::object bridge(const char* name) {
  // Not a guarded static: the import may let another thread come here, and wait with the GIL.
  static PyObject* module = nullptr;
  if (module == nullptr) module = nb::module_::import_("catena._bridge").release().ptr();
  return nb::getattr(module, name);
}

void set_python_error() noexcept {
  if (!std::current_exception()) park_thread();
  try {
    try {
      throw;
    } catch (const Error& error) {
      raise_library_error(error);
    }
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::length_error&) {
    PyErr_NoMemory();
  } catch (const nb::cast_error&) {
    PyErr_SetString(PyExc_TypeError, "an argument has the wrong type");
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace catena::python
