#include "core/module.h"

#include <dlfcn.h>

#include <filesystem>

namespace catena {

LoadedModule load_module(const char* file, bool shares_symbols) {
  static const char anchor = 0;
  Dl_info self{};
  dladdr(&anchor, &self);
  const auto path = std::filesystem::path(self.dli_fname).replace_filename(file);
  void* handle = dlopen(path.c_str(), RTLD_NOW | (shares_symbols ? RTLD_GLOBAL : RTLD_LOCAL));
  const void* exported = handle != nullptr ? dlsym(handle, "catena_module") : nullptr;
  return {exported, path, exported != nullptr ? "" : dlerror()};  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace catena
