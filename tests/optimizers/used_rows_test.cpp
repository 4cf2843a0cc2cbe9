#include "catena/catena.h"
#include "support/functions.h"
#include "support/work.h"

namespace catena::test {
namespace {

constexpr std::int64_t kTableRows = 4096;

/// Two lookups, with repeated and negative ids that differ from step to step.
Variable lookup_loss(const EmbedID& table, int step) {
  return sum(square(table(array<int>({{step, 7}, {7, -1 - step}})))) +
         sum(table(array<std::int64_t>({100 * step, 7})));
}

template <class Rule>
void expect_rows_like_whole_table() {
  const Array start = uniform({kTableRows, 64}, -1, 1);
  const EmbedID by_rows(kTableRows, 64, {.initialW = start});
  const EmbedID whole(kTableRows, 64, {.initialW = start});
  Rule rule(by_rows);
  Rule dense(whole);
  Array held;
  for (int step = 0; step < 7; ++step) {
    const auto loss = [step](const EmbedID& table) {
      // A tied weight has a gradient in every row.
      return step == 5 ? sum(square(table.W)) + lookup_loss(table, step) : lookup_loss(table, step);
    };
    if (step == 2) by_rows.W.grad()[9].fill(5);
    if (step == 3) held = by_rows.W.grad();
    rule.minimize(loss(by_rows));
    whole.cleargrads();
    loss(whole).backward();
    dense.update();
    EXPECT_EQ(max(abs(by_rows.W.grad() - whole.W.grad())).item(), 0) << "step " << step;
    EXPECT_LT(max(abs(by_rows.W.array() - whole.W.array())).item(), 1e-6) << "step " << step;
  }
  EXPECT_TRUE(holds(held[{200, 0}], {1}));
}

TEST(UsedRows, GiveTheGradientsAndUpdatesOfTheWholeTable) {
  expect_rows_like_whole_table<SGD>();
  expect_rows_like_whole_table<AdaGrad>();
  expect_rows_like_whole_table<MomentumSGD>();
}

TEST(UsedRows, AreAllThatAStepOfSgdTouches) {
  const auto on_cpu = using_device("cpu");
  const EmbedID table(kTableRows, 64, {.initialW = 1});
  SGD sgd(table);
  sgd.minimize(lookup_loss(table, 0));
  WorkCounter counter;
  sgd.minimize(lookup_loss(table, 1));
  EXPECT_LT(counter.elements, table.W.size() / 20);
}

}  // namespace
}  // namespace catena::test
