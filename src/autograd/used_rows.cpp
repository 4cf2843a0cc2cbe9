#include "autograd/used_rows.h"

#include <algorithm>

#include "catena/array/creation.h"
#include "catena/array/manipulation.h"

namespace catena {
namespace {

/// A pass over a smaller table is as quick as picking its rows.
constexpr std::int64_t kLeastTableElements = 1 << 18;
/// The same holds once more than one row in so many is used.
constexpr std::int64_t kRowsPerUsedRow = 8;

bool picks_rows(const Selection& selection, const Shape& shape) {
  return shape.ndim() == 2 && !selection.basic && selection.positions.size() == 1 &&
         selection.indexing.source[0] < 0;
}

}  // namespace

constinit thread_local UsedRows* UsedRows::current = nullptr;

UsedRows::Table* UsedRows::find(const Array& gradient) {
  const auto found = std::ranges::find_if(tables_, [&](const Table& table) {
    return table.storage == view_of(gradient).storage->id && table.version == version_of(gradient);
  });
  return found == tables_.end() ? nullptr : &*found;
}

std::optional<Selection> UsedRows::rows_of(const Array& gradient) {
  const Table* table = find(gradient);
  // Another view of the same memory has other rows.
  if (table == nullptr || gradient.shape() != table->shape || !gradient.is_contiguous()) return {};
  const Array rows = concatenate(table->rows);
  if (rows.size() * kRowsPerUsedRow > gradient.shape()[0]) return {};
  const Index index(rows);
  return select_items("update", gradient.shape(), {&index, 1});
}

void UsedRows::recycle(Array gradient) {
  const FunctionScope scope("update");
  const std::optional<Selection> rows = is_exclusive(gradient) ? rows_of(gradient) : std::nullopt;
  if (!rows) return;
  rows->put(gradient, zeros(rows->items, gradient.dtype(), gradient.device()), false);
  cleared_.push_back(std::move(gradient));
}

bool UsedRows::try_update(const Array& gradient, const Program& program,
                          std::initializer_list<Argument> inputs, Outputs outputs) {
  const std::optional<Selection> rows = rows_of(gradient);
  if (!rows) return false;
  Arrays taken;
  std::vector<Operand> operands;
  for (const Argument& input : inputs) {
    const Array* array = input.array();
    operands.push_back(array != nullptr ? Operand(view_of(taken.emplace_back(rows->take(*array))))
                                        : input.scalar());
  }
  std::vector<const View*> results;
  while (results.size() < outputs.size()) results.push_back(&view_of(taken[results.size()]));
  launch({primitive::Map{&program}, operands, results});
  // A row that is repeated gets the same values each time.
  for (std::size_t index = 0; const Array& output : outputs)
    rows->put(output, taken[index++], false);
  return true;
}

Array UsedRows::take_zeros(const Shape& shape, const Array& like) {
  const auto found = std::ranges::find_if(cleared_, [&](const Array& table) {
    return table.shape() == shape && table.dtype() == like.dtype();
  });
  if (found == cleared_.end()) return zeros(shape, like.dtype(), like.device());
  Array table = std::move(*found);
  cleared_.erase(found);
  return table;
}

bool UsedRows::try_add(Backward& pass, const Shape& shape, const Selection& selection) {
  const Array& items = pass.grad().array();
  if (shape.elements() < kLeastTableElements || !items.device().is_cpu() ||
      !picks_rows(selection, shape)) {
    return false;
  }
  if (pass.accumulator(0) == nullptr) {
    Array start = take_zeros(shape, items);
    tables_.push_back({view_of(start).storage->id, version_of(start), shape, {}});
    pass.add(0, std::move(start));
  }
  const Array& total = pass.make_accumulator(0, shape, items);
  Table* table = find(total);
  selection.put(total, items, true);
  if (table != nullptr && table->shape == shape && total.is_contiguous()) {
    table->version = version_of(total);
    table->rows.push_back(
        selection.positions[0].reshape({selection.positions[0].size()}).astype(int64).copy());
  }
  return true;
}

}  // namespace catena
