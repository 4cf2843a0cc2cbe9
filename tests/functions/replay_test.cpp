#include "catena/static_graph/static_graph.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

/// The results, their gradients, and the gradients of those.
Arrays to_second_order(const Entry& entry, const Arrays& inputs) {
  const Variables xs = leaves_of(inputs);
  const Variables ys = entry.function(xs);
  const Variables first = weighted_gradients(ys, xs, true);
  Arrays all;
  for (const Variables& each :
       {ys, first, weighted_gradients(first, xs, false), weighted_gradients(ys, xs, false)}) {
    for (const Variable& value : each) all.push_back(value.array());
  }
  return all;
}

class Replayed : public testing::TestWithParam<Entry> {};

TEST_P(Replayed, EveryFunctionGivesItsOwnValuesAndGradients) {
  const Entry& entry = GetParam();
  const auto step =
      static_graph([&](const Arrays& inputs) { return to_second_order(entry, inputs); });
  // Some rows set the seed, and one's shape depends on its values.
  const std::string_view name = entry.name;
  if (const bool seeds = name == "dropout" || name.ends_with("_seeded");
      seeds || name == "get_item_mask") {
    EXPECT_REFUSED(step(entry.inputs()), RecordingError, seeds ? "seed" : "get_item");
    return;
  }
  for (const auto& [dtype, batch, error] :
       {std::tuple(float64, 2, 1e-10), {float32, 3, 2e-4}, {float32, 0, 2e-4}}) {
    const Arrays inputs = entry.inputs(dtype, batch);
    seed(1);
    const Arrays want = to_second_order(entry, inputs);
    seed(1);
    const Arrays got = step(inputs);
    ASSERT_EQ(got.size(), want.size());
    for (std::size_t index = 0; index < want.size(); ++index) {
      EXPECT_TRUE(matches(got[index], want[index], error, error))
          << dtype << ", batch " << batch << ", array " << index;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Catalogue, Replayed, testing::ValuesIn(catalogue()));

}  // namespace
}  // namespace catena::test
