#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "catena/links/link.h"

namespace catena {

/// Acts around each call of the link in a `Hooked`.
class LinkHook {
 public:
  virtual ~LinkHook() = default;

  /// It may give the link members here, and take them away again in `deleted`.
  virtual void added(Link& /*link*/) {}
  virtual void deleted(Link& /*link*/) {}
  /// `inputs` are the arguments that are variables or arrays, or lists of variables.
  virtual void forward_preprocess(Link& /*link*/, const Variables& /*inputs*/) {}
  /// The same for what the call returned. After a call that threw it comes too, with no outputs.
  virtual void forward_postprocess(Link& /*link*/, const Variables& /*outputs*/) {}
};

/// What every `Hooked` has, whatever its link.
class HookedBase : public Link {
 public:
  /// Takes a hook and returns it. Hooks start in the order in which they were added, and end in the
  /// opposite one.
  template <std::derived_from<LinkHook> H>
  H& add_hook(H hook) {
    auto owned = std::make_shared<H>(std::move(hook));
    attach(owned);
    return *owned;
  }
  /// The first hook that is an H, or null.
  template <std::derived_from<LinkHook> H>
  H* hook() const {
    for (const auto& each : hooks_) {
      if (auto* found = dynamic_cast<H*>(each.get())) return found;
    }
    return nullptr;
  }
  /// Destroys the hook. Throws ValueError if it is not one of this link's.
  void delete_hook(const LinkHook& hook);

 protected:
  explicit HookedBase(std::shared_ptr<Link> link);

  /// The link that the hooks are on.
  Link& inner() const;
  /// `call` returns the outputs.
  void run(const Variables& inputs, const std::function<Variables()>& call) const;

  /// Appends the variables that the value is or lists.
  template <class T>
  static void collect(Variables& list, const T& value) {
    if constexpr (std::convertible_to<const T&, Variable>) {
      list.emplace_back(value);
    } else if constexpr (std::same_as<T, Variables>) {
      list.insert(list.end(), value.begin(), value.end());
    }
  }

 private:
  void attach(const std::shared_ptr<LinkHook>& hook);

  std::shared_ptr<Link> link_;
  std::vector<std::shared_ptr<LinkHook>> hooks_;
};

/// A link with hooks around its calls. It has the link's members under the link's own names.
///
///     Hooked<Linear>& l1 = add("l1", Hooked(Linear(32), SpectralNormalization()));
///     y = l1(x);
///     l1->W ...
template <std::derived_from<Link> L>
class Hooked : public HookedBase {
 public:
  template <std::derived_from<LinkHook>... Hooks>
  explicit Hooked(L link, Hooks... hooks) : HookedBase(std::make_shared<L>(std::move(link))) {
    (add_hook(std::move(hooks)), ...);
  }

  /// Calls the link. An options struct needs its type spelled out here.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    Variables inputs;
    (collect(inputs, arguments), ...);
    std::invoke_result_t<L&, const Arguments&...> result;
    run(inputs, [&] {
      result = (**this)(arguments...);
      Variables outputs;
      collect(outputs, result);
      return outputs;
    });
    return result;
  }

  /// The link itself, whose own calls pass by the hooks.
  L& operator*() const { return static_cast<L&>(inner()); }
  L* operator->() const { return &**this; }
};

/// Adds up the time that a link's forward calls take, and waits for a GPU before and after each.
class LinkTimerHook : public LinkHook {
 public:
  /// How many calls it has timed.
  std::int64_t calls() const { return calls_; }
  /// In seconds.
  double total_time() const { return seconds_; }

  void forward_preprocess(Link& link, const Variables& inputs) override;
  void forward_postprocess(Link& link, const Variables& outputs) override;

 private:
  std::int64_t calls_ = 0;
  double seconds_ = 0;
  double started_ = 0;
};

/// The base of hooks that make a link use a function of one of its parameters in that parameter's
/// place. They rebind it during each call, so call such a link on one thread at a time.
class WeightHook : public LinkHook {
 public:
  /// Throws ValueError unless the link itself has a parameter of the name.
  void added(Link& link) override;
  void forward_preprocess(Link& link, const Variables& inputs) final;
  void forward_postprocess(Link& link, const Variables& outputs) final;

 protected:
  explicit WeightHook(std::string weight_name) : weight_name_(std::move(weight_name)) {}

  /// What the link is to use. It has the weight's shape.
  virtual Variable transform(const Variable& weight) = 0;
  Parameter& weight_of(Link& link) const;

 private:
  std::string weight_name_;
  Variable original_;
};

}  // namespace catena
