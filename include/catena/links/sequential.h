#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "catena/links/link.h"

namespace catena {

/// Where the values of a repeated layer come from: its own initializers, a copy of the first
/// layer's, or the first layer's arrays themselves.
enum class CopyMode : std::uint8_t { init, copy, share };

/// Links and functions of one variable, called in turn: `Sequential{Linear(32), relu, Linear(1)}`.
/// Links get the numbers that Chainer 7 gives them, so that files fit both: the first is "0", and
/// the others count up from the last. Each function before the first link keeps one more link in
/// order. Functions take no number.
///
/// An index counts functions too. A negative one counts from the end; a bad one throws IndexError.
class Sequential : public Link {
 public:
  /// A named function of one variable.
  using Function = Variable (*)(const Variable&);

  /// A link or a function. Copies hold the same link.
  class Layer {
   public:
    template <std::derived_from<Link> L>
    Layer(L link) {
      auto owned = std::make_shared<L>(std::move(link));
      call_ = std::ref(*owned);
      link_ = std::move(owned);
    }
    // This one picks among the overloads of a name such as `relu`.
    Layer(Function function);
    template <class F>
    requires(!std::derived_from<F, Link> && !std::same_as<F, Layer> &&
             std::is_invocable_r_v<Variable, F&, const Variable&>) Layer(F function)
        : call_(std::move(function)) {}

    Variable operator()(const Variable& x) const { return call_(x); }
    /// The link if the layer is an L, else null: `model[0].link<Linear>()->W`.
    template <std::derived_from<Link> L = Link>
    L* link() const {
      return dynamic_cast<L*>(link_.get());
    }

   private:
    friend class Sequential;
    std::function<Variable(const Variable&)> call_;
    std::shared_ptr<Link> link_;
  };

  /// What to look for among the layers: a link itself, or a named function such as `relu`.
  class Sought {
   public:
    Sought(const Link& link) : link_(&link) {}
    Sought(Function function) : function_(function) {}

   private:
    friend class Sequential;
    const Link* link_ = nullptr;
    Function function_ = nullptr;
  };

  Sequential() = default;
  Sequential(std::initializer_list<Layer> layers);

  /// `count` layers, each from a call of `make`: `repeat(3, [] { return Linear(8, 8); })`.
  static Sequential repeat(std::int64_t count, const std::function<Layer()>& make,
                           CopyMode mode = CopyMode::init);

  /// With no layers it returns x.
  Variable operator()(const Variable& x) const;

  /// The number of layers.
  std::int64_t size() const { return std::ssize(layers_); }
  const Layer& operator[](std::int64_t index) const;
  auto begin() const { return layers_.begin(); }
  auto end() const { return layers_.end(); }

  /// Adds a function at the end.
  void append(const Layer& layer) { insert(size(), layer); }
  /// Adds a link at the end and returns it.
  template <std::derived_from<Link> L>
  L& append(L link) {
    const Layer layer(std::move(link));
    append(layer);
    return static_cast<L&>(*layer.link_);
  }
  /// Adds a layer before the one at the index, which may also be `size()`.
  void insert(std::int64_t index, Layer layer);
  /// Adds the other's layers at the end. Both then hold the same links.
  void extend(const Sequential& other);
  /// The same layers, with those of each nested Sequential in its place. Both hold the same links.
  Sequential flatten() const;

  /// The index of the first such layer. Throws ValueError if there is none.
  std::int64_t index(Sought layer) const;
  std::int64_t count(Sought layer) const;
  /// How many layers are an L.
  template <std::derived_from<Link> L>
  std::int64_t count_by_layer_type() const {
    std::int64_t found = 0;
    for (const Layer& layer : layers_) found += layer.link<L>() != nullptr ? 1 : 0;
    return found;
  }

  // A link that is taken out lives as long as some Layer holds it.

  /// Takes a layer out and returns it.
  Layer pop(std::int64_t index = -1);
  /// Takes the first such layer out. Throws ValueError if there is none.
  void remove(Sought layer) { pop(index(layer)); }
  /// Takes out every layer that is an L, or that is this function.
  template <std::derived_from<Link> L>
  void remove_by_layer_type() {
    for (std::int64_t at = size(); at-- > 0;) {
      if ((*this)[at].link<L>() != nullptr) pop(at);
    }
  }
  void remove_by_layer_type(Function function);
  void clear();

 private:
  static bool matches(const Layer& layer, Sought sought);

  std::vector<Layer> layers_;
  /// The links are the children with the numbers below this.
  std::size_t links_ = 0;
};

}  // namespace catena
