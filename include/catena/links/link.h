#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catena/links/carried_state.h"
#include "catena/links/parameter.h"

namespace catena {

namespace detail {
struct LinkMembers;
}

/// A parameter with its path from a link: "/encoder/0/W".
struct NamedParameter {
  std::string name;
  Parameter param;
};

/// A persistent value with its path from a link. The link owns `*value`.
struct NamedPersistent {
  std::string name;
  Array* value;
};

class Link;

/// A link with its path from one above it: "/encoder/0", or "/" for that link itself.
struct NamedLink {
  std::string name;
  Link* link;
};

struct CopyParamsOptions {
  /// Copy the persistent values too.
  bool copy_persistent = true;
};

/// A part of a model: it owns named parameters, persistent values and other links.
///
///     struct Net : Link {
///       Linear& l1 = add("l1", Linear(32));
///       Variable operator()(const Variable& x) { return tanh(l1(x)); }
///     };
///
/// A link can be moved but not copied: for a twin, build another and call `copy_params` or
/// `share_params`. What `add` returns stays valid when it moves.
class Link {
 public:
  Link();
  Link(Link&&) noexcept = default;
  Link& operator=(Link&&) = delete;
  virtual ~Link() = default;

  // A name must be new to this link, not empty, and without "/". Otherwise: ValueError.

  /// Takes a link as a child.
  template <std::derived_from<Link> L>
  L& add(std::string_view name, L link) {
    auto child = std::make_shared<L>(std::move(link));
    add_child(name, child);
    return *child;
  }
  /// Registers a parameter, which other links may hold too.
  Parameter& add(std::string_view name, const Parameter& param);
  /// Registers an array that is saved and loaded but not trained.
  Array& add_persistent(std::string_view name, Array value);
  /// The same for one that has no shape yet. Loading converts to the dtype.
  Array& add_persistent(std::string_view name, Dtype dtype);
  /// Registers what the link carries from one call to the next. `to` moves it; it is not saved.
  CarriedState add_state();

  /// The link's own parameters by name, then each child's by name; names that are numbers count
  /// as numbers. A shared parameter appears under each of its names.
  std::vector<NamedParameter> namedparams() const;
  /// In the same order, each parameter once.
  Parameters params() const;
  /// The persistent values, in the same kind of order.
  std::vector<NamedPersistent> namedpersistents() const;
  /// This link and all below it, each before its children, which are in the order of their names.
  std::vector<NamedLink> namedlinks();
  /// In the same order, each link once.
  std::vector<Link*> links();
  /// The links that were added to this one.
  std::vector<Link*> children();
  /// The number of elements in the parameters that have a shape.
  std::int64_t count_params() const;

  /// Leaves every parameter without a gradient.
  void cleargrads() const;
  /// Gives every parameter that has a shape a gradient of zeros.
  void zerograds() const;
  /// Freezes or thaws every parameter.
  void disable_update() const;
  void enable_update() const;
  /// Whether any parameter is not frozen.
  bool update_enabled() const;

  /// Moves the parameters, their gradients, the persistent values and the state of this link and
  /// all below it. Those that have no shape yet will be made there, and an optimizer's state
  /// follows at its next update. If it throws, nothing has moved.
  void to(Device device);
  /// Where the link was made, or last moved to.
  Device device() const;

  // Both links must have the same names, and shapes that fit. If not, nothing changes.

  /// Copies the values of the other link's parameters and persistent values into this one's,
  /// from any device.
  void copy_params(const Link& source, const CopyParamsOptions& options = {});
  /// Makes this link use the other's arrays, which must all exist. Gradients stay separate.
  void share_params(const Link& source);
  /// Adds the other link's gradients, from any device, to this one's.
  void addgrads(const Link& source);

 private:
  friend struct LinkAccess;
  void add_child(std::string_view name, std::shared_ptr<Link> child);

  std::shared_ptr<detail::LinkMembers> members_;
};

}  // namespace catena
