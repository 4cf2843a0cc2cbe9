#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "catena/io/snapshot.h"
#include "io/file.h"
#include "optimizers/saved_state.h"

namespace catena {

/// A snapshot that has been read, while it is checked against the objects.
class SavedValues {
 public:
  /// What the load will make of a parameter.
  struct Staged {
    Array value;
    bool is_updated;
  };

  SavedValues(io::Origin origin, NamedArrays arrays)
      : file(std::move(origin)), arrays_(std::move(arrays)) {}

  bool has(const std::string& key) const;
  /// It must be there, though it need not be `defined()`.
  Array take(const std::string& key);
  /// One of this kind. A length of -1 takes any.
  Array take(const std::string& key, const Shape& shape, Dtype dtype);
  /// Refuses a key below the prefix that nothing has taken.
  void require_all_taken(const std::string& prefix) const;

  io::Origin file;
  /// By the parameter's identity.
  std::map<const void*, Staged> staged;

 private:
  NamedArrays arrays_;
  std::set<std::string> taken_;
};

/// What Serializers have been given.
struct detail::StateList {
  struct Item {
    std::function<void(NamedArrays&)> write;
    /// Changes nothing. It may return no Commit.
    std::function<Commit(SavedValues&)> read;
  };

  static StateList& of(const Serializer& serializer) { return *serializer.list_; }
  Serializer root() { return {*this, ""}; }
  /// The whole key. Throws ValueError unless it is new and well formed.
  static std::string claim(const Serializer& serializer, const std::string& key);

  /// They come first, since an optimizer needs the shapes of its parameters.
  std::vector<Item> links;
  std::vector<Item> others;
  std::vector<Commit> after_load;
  std::set<std::string> keys;
};

/// As for an Array. A load makes the variable a constant.
void serialize_constant(const Serializer& serializer, const std::string& key, Variable& value);

/// What a Serializer does with a Link.
void serialize_link(const Serializer& serializer, const std::string& key,
                    const std::shared_ptr<detail::LinkMembers>& link);

}  // namespace catena
