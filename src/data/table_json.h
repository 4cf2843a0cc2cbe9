#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "catena/io/snapshot.h"
#include "core/fail.h"

namespace catena::tables {

/// Lists an object in a snapshot as JSON. `read` makes a new object of what `write` gave.
template <class T>
void serialize_as_json(Serializer& state, const char* key, T& object,
                       const std::function<nlohmann::json()>& write,
                       const std::function<T(const nlohmann::json&)>& read) {
  const auto dump = [write] {
    return write().dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  state.text(key, dump, [key, read, &object](const std::string& text) -> std::function<void()> {
    try {
      return [&object, loaded = read(nlohmann::json::parse(text))]() mutable {
        object = std::move(loaded);
      };
    } catch (const nlohmann::json::exception&) {
      fail<ValueError>(key, "the saved text is damaged");
    }
  });
}

}  // namespace catena::tables
