#include "functions/catalogue.h"

namespace catena::test {
namespace {

std::vector<Rows::Family>& families() {
  static std::vector<Rows::Family> all;
  return all;
}

}  // namespace

Arrays Entry::inputs(Dtype dtype, std::int64_t batch) const {
  Arrays arrays;
  for (Shape shape : shapes) {
    if (shape.ndim() > 0 && shape[0] == kBatch) shape[0] = batch;
    arrays.push_back(spread(shape, low, high, dtype, static_cast<unsigned>(arrays.size())));
  }
  return arrays;
}

Rows::Rows(std::initializer_list<Family> more) { families().insert(families().end(), more); }

Entries catalogue() {
  Entries all;
  for (const Rows::Family family : families()) {
    for (Entry& entry : family()) all.push_back(std::move(entry));
  }
  return all;
}

Array labels(const Shape& shape, int classes) {
  int next = 0;
  return to_array({shape, [&](const Position&) { return ++next % (classes + 1) - 1; }}, int32);
}

Shape without_classes(Shape shape) {
  shape.erase(1);
  return shape;
}

}  // namespace catena::test
