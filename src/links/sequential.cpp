#include "catena/links/sequential.h"

#include <string>

#include "core/fail.h"
#include "links/members.h"

namespace catena {

Sequential::Layer::Layer(Variable (*function)(const Variable&)) : call_(function) {}

Sequential::Sequential(std::initializer_list<Layer> layers) {
  for (const Layer& layer : layers) append(layer);
}

void Sequential::append(const Layer& layer) {
  if (!layer.call_) fail<ValueError>("Sequential", "layer {} is an empty function", calls_.size());
  if (layer.link_) {
    LinkAccess::add_child(*this, std::to_string(links_), layer.link_);
    if (links_ == 0) first_link_at_ = calls_.size();
    // Chainer puts each new link just after this place, and files must mean the same to both.
    auto& children = LinkAccess::members(*this)->children;
    for (std::size_t number = links_; number > first_link_at_ + 1; --number) {
      std::swap(children.at(std::to_string(number)), children.at(std::to_string(number - 1)));
    }
    ++links_;
  }
  calls_.push_back(layer.call_);
  LinkAccess::members(*this)->layers = calls_.size();
}

Variable Sequential::operator()(const Variable& x) const {
  watch_link(LinkAccess::members(*this));
  Variable y = x;
  for (const auto& call : calls_) y = call(y);
  return y;
}

}  // namespace catena
