#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <utility>

#include "core/denormals.h"
#include "core/fail.h"

// How the library and the interpreter take turns.
namespace catena::python {

namespace nb = nanobind;

/// The interpreter ends its daemon threads by unwinding them, without the GIL and with no C++
/// exception. That would abort the process, so such a thread calls this where it first notices.
[[noreturn]] void park_thread();

/// The revision of `catena.global_config` that this thread's `config()` follows.
extern constinit thread_local std::uint64_t adopted_settings;

/// Lets other Python threads run. Nothing in its scope may touch a Python object without `Locked`.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();
};

/// Opens each call from the library back into Python, with or without an `Unlocked` around it.
class Locked {
 public:
  Locked();
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked();

 private:
  bool was_unlocked_;
  PyThreadState* state_ = nullptr;
  // Python code sets these as it would outside, and must not undo the library's own scopes.
  ConfigScope<Config> settings_{this_thread.config, this_thread.config};
  ConfigScope<std::uint64_t> adopted_{adopted_settings, adopted_settings};
  DenormalScope exact_{false};
};

/// Whether no thread is in the library without the GIL. It stays so while the caller keeps the GIL.
bool is_quiet();
/// Call it before a change to a variable or a graph that another thread may be reading.
void wait_until_quiet();

/// Gives up a reference at the next `drop_pending`. It needs no GIL, and runs no Python code, which
/// could otherwise find a graph half destroyed.
void drop_later(PyObject* object) noexcept;
void drop_pending() noexcept;

/// A reference that the library's own objects may own.
class Held {
 public:
  explicit Held(nb::handle object) : object_(object.inc_ref().ptr()) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() { drop_later(object_); }

  nb::handle get() const { return object_; }

 private:
  PyObject* object_;
};

/// A function of the module `catena._bridge`.
nb::object bridge(const char* name);

/// Takes over a new reference, or throws the Python error that null stands for.
inline nb::object own(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Sets the Python error for the exception that is being handled.
void set_python_error() noexcept;

/// Runs the body of a slot, which reports errors as CPython does.
template <class Body>
PyObject* as_slot(const Body& body) noexcept {
  PyObject* result = nullptr;
  try {
    result = body().release().ptr();
  } catch (...) {
    set_python_error();
  }
  drop_pending();
  return result;
}

}  // namespace catena::python
