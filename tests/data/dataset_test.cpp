#include "catena/data/dataset.h"

#include <algorithm>
#include <numeric>

#include "support/arrays.h"
#include "support/property.h"

namespace catena::test {
namespace {

using Numbers = std::vector<std::int64_t>;

Dataset counting_dataset(std::int64_t size) { return TupleDataset({arange(size)}); }

Numbers first_fields(const Dataset& dataset) {
  Numbers numbers;
  for (std::int64_t i = 0; i < dataset.size(); ++i) {
    numbers.push_back(dataset[i][0].item<std::int64_t>());
  }
  return numbers;
}

TEST(Dataset, JoinsArraysAndLists) {
  const Arrays sentences{array({1, 2, 3}), array({4})};
  const Dataset dataset = TupleDataset({sentences, array<float>({{1, 2}, {3, 4}})});
  EXPECT_EQ(dataset.size(), 2);
  EXPECT_TRUE(same_bits(dataset[0][0], sentences[0]));
  EXPECT_TRUE(same_bits(dataset[-1][1], array<float>({3, 4})));
  EXPECT_EQ(TupleDataset({sentences}).size(), 2);
  EXPECT_EQ(TupleDataset(Arrays{zeros({5}), zeros({5, 2})})[0].size(), 2U);
  EXPECT_REFUSED(dataset[2], IndexError, "Dataset", "2 examples");
  EXPECT_REFUSED(Dataset()[0], IndexError, "Dataset", "0 examples");
  EXPECT_REFUSED(TupleDataset({sentences, zeros({3})}), ShapeError, "TupleDataset", "1 has 3");
  EXPECT_REFUSED(TupleDataset({array(1)}), ShapeError, "TupleDataset", "no axis");
  EXPECT_REFUSED(TupleDataset({Array()}), ValueError, "TupleDataset", "no array");
  EXPECT_REFUSED(TupleDataset(Arrays{}), ValueError, "TupleDataset", "no fields");
}

TEST(Dataset, ATransformCannotChangeItsSource) {
  const Array x = ones({2, 3});
  const TransformDataset zeroed(TupleDataset({x}), [](Arrays example) {
    example[0].fill(0);
    return example;
  });
  EXPECT_TRUE(holds(zeroed[1][0], {0, 0, 0}));
  EXPECT_TRUE(same_bits(x, ones({2, 3})));
}

TEST(Dataset, ComposesFunctionsSubsetsAndConcatenation) {
  const Dataset squares(4, [](std::int64_t i) { return Arrays{array(i * i)}; });
  const ConcatenatedDataset all({Dataset(), squares, Dataset(), SubDataset(squares, 1, 3)});
  EXPECT_EQ(first_fields(all), (Numbers{0, 1, 4, 9, 1, 4}));
  EXPECT_EQ(first_fields(SubDataset(all, {3, -1, 3})), (Numbers{9, 4, 9}));
  EXPECT_REFUSED(SubDataset(all, 2, 7), IndexError, "SubDataset", "[2, 7)");
  EXPECT_REFUSED(SubDataset(all, {0, 6}), IndexError, "SubDataset", "index 6");
  EXPECT_REFUSED(Dataset(1, nullptr), ValueError, "Dataset", "empty");
}

TEST(Splits, AreChainers) {
  const Dataset seven = counting_dataset(7);
  EXPECT_EQ(first_fields(split_dataset(seven, 5).second), (Numbers{5, 6}));
  EXPECT_EQ(first_fields(split_dataset_n(seven, 3)[2]), (Numbers{4, 5}));
  const auto folds = get_cross_validation_datasets(seven, 3);
  ASSERT_EQ(folds.size(), 3U);
  EXPECT_EQ(first_fields(folds[0].second), (Numbers{4, 5, 6}));
  EXPECT_EQ(first_fields(folds[1].first), (Numbers{4, 5, 6, 0, 1}));
  EXPECT_EQ(first_fields(folds[1].second), (Numbers{2, 3}));
  EXPECT_REFUSED(split_dataset_random(seven, 8), ValueError, "split_dataset_random", "8 of 7");
  EXPECT_REFUSED(split_dataset_n(seven, 0), ValueError, "split_dataset_n", "0 parts");
  EXPECT_REFUSED(get_cross_validation_datasets(seven, 8), ValueError, "get_cross", "8 folds");
}

TEST(Splits, LoseAndRepeatNothing) {
  for_all(40, [] {
    const Dataset dataset = counting_dataset(draw(2, 30));
    const auto require_all_once = [&](const std::vector<Dataset>& parts) {
      Numbers numbers = first_fields(ConcatenatedDataset(parts));
      std::sort(numbers.begin(), numbers.end());
      require(numbers == first_fields(dataset), "the parts are not the whole");
    };
    const std::int64_t first_size = draw(0, dataset.size());
    const auto [first, second] = split_dataset_random(dataset, first_size, draw(0, 99));
    require(first.size() == first_size, "the first size");
    require_all_once({first, second});
    std::vector<Dataset> held_out;
    for (const auto& [train, validation] :
         get_cross_validation_datasets_random(dataset, draw(2, dataset.size()), draw(0, 99))) {
      require_all_once({train, validation});
      held_out.push_back(validation);
    }
    require_all_once(held_out);
  });
}

TEST(Splits, FollowTheirSeedOrTheRandomStream) {
  const auto part = [](std::optional<std::uint64_t> chosen) {
    return first_fields(split_dataset_n_random(counting_dataset(40), 2, chosen)[0]);
  };
  EXPECT_EQ(part(1), part(1));
  EXPECT_NE(part(1), part(2));
  seed(3);
  const Numbers first = part({});
  EXPECT_NE(part({}), first);
  seed(3);
  EXPECT_EQ(part({}), first);
}

TEST(ConcatExamples, PadsEachAxisWithTheValueOfItsField) {
  const std::vector<Arrays> examples{{ones({1, 2}), array({7}), array(0)},
                                     {ones({2, 1}), array({8, 9}), array(1)}};
  const Arrays batch = concat_examples(examples, {.padding = {0.5, -1, 0}});
  EXPECT_TRUE(is_like(batch[0], {2, 2, 2}, float32));
  EXPECT_TRUE(holds(batch[0], {1, 1, 0.5, 0.5, 1, 0.5, 1, 0.5}));
  EXPECT_TRUE(same_bits(batch[1], array({{7, -1}, {8, 9}})));
  EXPECT_TRUE(same_bits(batch[2], array({0, 1})));
  EXPECT_TRUE(holds(concat_examples(examples, {.padding = {3}})[1], {7, 3, 8, 9}));
  EXPECT_TRUE(holds(concat_examples({{ones({0})}, {ones({1})}}, {.padding = {3}})[0], {3, 1}));

  EXPECT_REFUSED(concat_examples(examples), ShapeError, "concat_examples", "(1, 2) in example 0",
                 "(2, 1) in example 1", "padding");
  EXPECT_REFUSED(concat_examples(examples, {.padding = {0.5}}), ValueError, "concat_examples",
                 "int32", "0.5");
  EXPECT_REFUSED(concat_examples(examples, {.padding = {0, 0}}), ValueError, "concat_examples",
                 "2 padding values for 3");
  EXPECT_REFUSED(concat_examples({{array(1)}, {array(1.0F)}}), DtypeError, "concat_examples");
  EXPECT_REFUSED(concat_examples({{array(1)}, {}}), ValueError, "concat_examples", "has 0");
}

}  // namespace
}  // namespace catena::test
