#include "catena/links/sequential.h"

#include <algorithm>
#include <string>

#include "catena/links/chain_list.h"
#include "core/fail.h"
#include "links/members.h"

namespace catena {
namespace {

detail::LinkMembers::Child& numbered_child(const Link& link, std::size_t number) {
  return LinkAccess::members(link)->children.at(std::to_string(number));
}

}  // namespace

Sequential::Layer::Layer(Function function) : call_(function) {}

Sequential::Sequential(std::initializer_list<Layer> layers) {
  for (const Layer& layer : layers) append(layer);
}

Sequential Sequential::repeat(std::int64_t count, const std::function<Layer()>& make,
                              CopyMode mode) {
  Sequential result;
  while (result.size() < checked_size("repeat", "count", count)) {
    result.append(make());
    Link* first = result[0].link();
    Link* last = result[-1].link();
    if (first == nullptr || last == nullptr || first == last) continue;
    if (mode == CopyMode::copy) last->copy_params(*first);
    if (mode == CopyMode::share) last->share_params(*first);
  }
  return result;
}

Variable Sequential::operator()(const Variable& x) const {
  watch_link(LinkAccess::members(*this));
  Variable y = x;
  for (const Layer& layer : layers_) y = layer(y);
  return y;
}

const Sequential::Layer& Sequential::operator[](std::int64_t index) const {
  return layers_[detail::list_position("Sequential", index, layers_.size())];
}

void Sequential::insert(std::int64_t index, Layer layer) {
  const std::size_t position =
      index == size() ? layers_.size() : detail::list_position("insert", index, layers_.size());
  if (!layer.call_) fail<ValueError>("Sequential", "layer {} is an empty function", position);
  const auto place = layers_.begin() + static_cast<std::ptrdiff_t>(position);
  if (layer.link_) {
    LinkAccess::add_child(*this, std::to_string(links_), layer.link_);
    // Chainer numbers a new link by the index of the first, and files must mean the same to both.
    const auto first = std::find_if(layers_.begin(), place,
                                    [](const Layer& each) { return each.link_ != nullptr; });
    const std::size_t wanted = position == 0 ? 0 : first == place ? 1 : first - layers_.begin() + 1;
    for (std::size_t number = links_++; number > wanted; --number) {
      std::swap(numbered_child(*this, number), numbered_child(*this, number - 1));
    }
  }
  ++LinkAccess::members(*this)->revision;
  layers_.insert(place, std::move(layer));
}

void Sequential::extend(const Sequential& other) {
  // The other may be this one.
  const std::vector<Layer> added = other.layers_;
  for (const Layer& layer : added) append(layer);
}

Sequential Sequential::flatten() const {
  Sequential result;
  for (const Layer& layer : layers_) {
    if (const Sequential* nested = layer.link<Sequential>()) {
      result.extend(nested->flatten());
    } else {
      result.append(layer);
    }
  }
  return result;
}

bool Sequential::matches(const Layer& layer, Sought sought) {
  if (sought.link_ != nullptr) return layer.link_.get() == sought.link_;
  const Function* function = layer.call_.target<Function>();
  return function != nullptr && *function == sought.function_;
}

std::int64_t Sequential::index(Sought layer) const {
  const auto found =
      std::ranges::find_if(layers_, [&](const Layer& each) { return matches(each, layer); });
  if (found == layers_.end()) fail<ValueError>("Sequential", "it has no such layer");
  return found - layers_.begin();
}

std::int64_t Sequential::count(Sought layer) const {
  return std::ranges::count_if(layers_, [&](const Layer& each) { return matches(each, layer); });
}

Sequential::Layer Sequential::pop(std::int64_t index) {
  const auto place = layers_.begin() + static_cast<std::ptrdiff_t>(
                                           detail::list_position("pop", index, layers_.size()));
  detail::LinkMembers& members = *LinkAccess::members(*this);
  Layer layer = std::move(*place);
  layers_.erase(place);
  ++members.revision;
  if (!layer.link_) return layer;
  for (std::size_t number = 1; number < links_; ++number) {
    detail::LinkMembers::Child& before = numbered_child(*this, number - 1);
    if (before.link == layer.link_) std::swap(before, numbered_child(*this, number));
  }
  members.children.erase(std::to_string(--links_));
  return layer;
}

void Sequential::remove_by_layer_type(Function function) {
  while (count(function) != 0) remove(function);
}

void Sequential::clear() {
  while (!layers_.empty()) pop();
}

}  // namespace catena
