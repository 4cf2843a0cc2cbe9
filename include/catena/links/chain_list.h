#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "catena/links/link.h"

namespace catena {

namespace detail {
/// An index that may count from the end, as a position. Throws IndexError.
std::size_t list_position(const char* function, std::int64_t index, std::size_t size);
}  // namespace detail

/// A list of links of type L, or of types derived from it, which are named "0", "1" and so on.
///
///     ChainList<Linear>& layers = add("layers", ChainList<Linear>(3, [] { return Linear(8); }));
///     for (Linear& layer : layers) x = relu(layer(x));
template <std::derived_from<Link> L = Link>
class ChainList : public Link {
 public:
  /// Goes over the links in order.
  class Iterator {
   public:
    /// What a forward iterator must have.
    using value_type = L;                    // NOLINT(readability-identifier-naming)
    using difference_type = std::ptrdiff_t;  // NOLINT(readability-identifier-naming)
    explicit Iterator(L* const* place = nullptr) : place_(place) {}
    L& operator*() const { return **place_; }
    L* operator->() const { return *place_; }
    Iterator& operator++() {
      ++place_;
      return *this;
    }
    Iterator operator++(int) { return Iterator(place_++); }
    bool operator==(const Iterator&) const = default;

   private:
    L* const* place_;
  };

  ChainList() = default;
  /// Takes two links or more.
  template <std::derived_from<L>... Links>
  requires(sizeof...(Links) > 1) explicit ChainList(Links... links) {
    (add_link(std::move(links)), ...);
  }
  /// `count` links, each from a call of `make`.
  template <std::invocable Make>
  ChainList(std::int64_t count, Make make) {
    for (std::int64_t made = 0; made < count; ++made) add_link(make());
  }

  /// Adds a link at the end and returns it.
  template <std::derived_from<L> Derived>
  Derived& add_link(Derived link) {
    Derived& added = add(std::to_string(links_.size()), std::move(link));
    links_.push_back(&added);
    return added;
  }

  /// The number of links.
  std::int64_t size() const { return std::ssize(links_); }
  /// A negative index counts from the end. Throws IndexError.
  L& operator[](std::int64_t index) const {
    return *links_[detail::list_position("ChainList", index, links_.size())];
  }
  Iterator begin() const { return Iterator(links_.data()); }
  Iterator end() const { return Iterator(links_.data() + links_.size()); }

 private:
  std::vector<L*> links_;
};

}  // namespace catena
