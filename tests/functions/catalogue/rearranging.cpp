#include "catena/functions/rearranging.h"

#include "catena/functions/indexing.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

CheckedFunction padded_in(const std::vector<PadMode>& modes, const PadOptions& options = {}) {
  return [=](In x) {
    Variables all;
    for (const PadMode mode : modes) all.push_back(pad(x[0], {{0, 0}, {1, 3}}, mode, options));
    return concat(all) / 4;
  };
}

Entries rearranging() {
  return {
      {"flatten_copy", {kBlocks}, [](In x) { return flatten(copy(x[0])); }},
      {"flip",
       {kBlocks},
       [](In x) {
         return flip(x[0], {0, -1}) + 2 * fliplr(flipud(x[0]));
       }},
      {"moveaxis",
       {kBlocks},
       [](In x) {
         return rollaxis(moveaxis(x[0], {0, 1}, {-1, 0}), 2, 1);
       }},
      {"as_strided",
       {{2, 3}},
       [](In x) {
         return as_strided(x[0], {3, 2}, {1, -2}, 2);
       }},
      {"stacks",
       {kRows, kRows},
       [](In x) {
         return Variables{hstack(x), vstack(x), dstack(x)};
       }},
      {"depth2space", {{kBatch, 4, 1, 2}}, [](In x) { return depth2space(x[0], 2); }},
      {"space2depth", {{kBatch, 2, 2, 2}}, [](In x) { return space2depth(x[0], 2); }},
      {"roll", {kRows}, [](In x) { return roll(roll(x[0], -1, 1), 2); }},
      {"tile",
       {kRows},
       [](In x) {
         return tile(x[0], {2, 1, 2});
       }},
      {"repeat",
       {kRows},
       [](In x) {
         return repeat(repeat(x[0], {2, 0, 1}, 1), 2, 0);
       }},
      {"pad",
       {kRows},
       padded_in({PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::wrap,
                  PadMode::linear_ramp})},
      {"pad_odd", {kRows}, padded_in({PadMode::reflect, PadMode::symmetric}, {.odd = true})},
      {"pad_statistics", {kRows}, padded_in({PadMode::maximum, PadMode::mean, PadMode::median})},
      {"pad_sequence", {{1, 2}, {3, 2}}, [](In x) { return pad_sequence(x); }},
      {"transpose_sequence", {{3, 2}, {1, 2}}, [](In x) { return transpose_sequence(x); }},
  };
}

Entries picking_and_placing() {
  const auto columns = [] { return std::vector<Index>{slice(), array({2, 0, 2})}; };
  return {
      {"take",
       {kRows},
       [](In x) {
         return take(x[0], array<int>({{2, 0}, {-1, 2}}), 1);
       }},
      {"select_item",
       {kRows},
       [](In x) { return select_item(x[0], labels({x[0].shape()[0]}, 2) + 1); }},
      {"permutate",
       {kRows},
       [](In x) {
         return permutate(x[0], array({2, 0, 1}), {1, true});
       }},
      {"scatter_add", {kRows, {3}}, [=](In x) { return scatter_add(x[0], columns(), x[1]); }},
      {"scatter_assign", {kRows, {3}}, [=](In x) { return scatter_assign(x[0], columns(), x[1]); }},
      {"top_k", {kBlocks}, [](In x) { return top_k(x[0], 2, {.axis = 1}).values; }},
  };
}

const Rows kRearranging{rearranging, picking_and_placing};

}  // namespace
}  // namespace catena::test
