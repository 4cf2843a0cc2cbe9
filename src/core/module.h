#pragma once

#include <string>

namespace catena {

/// What a module that lies beside the library exports as `catena_module`, or else null and why.
struct LoadedModule {
  const void* exported;
  std::string path;
  std::string failure;
};

/// With `shares_symbols`, what the module links can serve plug-ins that it loads in turn.
LoadedModule load_module(const char* file, bool shares_symbols = false);

}  // namespace catena
