#include <gmock/gmock.h>

#include <cmath>

#include "catena/array/creation.h"
#include "catena/data/table_encoders.h"
#include "catena/io/snapshot.h"
#include "data/table/table_test.h"

namespace catena::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using TableEncoders = TableFiles;

TEST_F(TableEncoders, LabelsGetSortedIdsWithTheirNames) {
  const Table table = read("x,Kind\n1,pear\n2,10\n3,\n4,apple\n5,-1\n6,9.0\n7,\" pear\"\n8,9\n");
  const Categories labels(table, "kind");
  EXPECT_EQ(labels.column(), "Kind");
  EXPECT_THAT(labels.names(), ElementsAre("-1", "9", "10", "apple", "pear"));
  EXPECT_TRUE(is_like(labels.encode(table), {8}, int32));
  EXPECT_TRUE(holds(labels.encode(table), {4, 2, -1, 3, 0, 1, 4, 1}));
  EXPECT_TRUE(holds(labels.encode(read("KIND\nPear.\nplum\n1e1\n")), {4, -1, 2}));
  EXPECT_REFUSED(labels.decode(array({5})), IndexError, "Categories::decode", "5");

  Table out;
  out.add_column("y", labels.decode(array({0, 3})));
  save_table(path(), out);
  EXPECT_EQ(bytes_of(path()), "y\n-1\napple\n");
}

TEST_F(TableEncoders, SpellingsMergeOnlyOnRequest) {
  const Table table = read("y\nYes\nyes\nyes\nNO.\nno\nno\n");
  const Categories apart(table, "y");
  EXPECT_EQ(apart.size(), 4);
  EXPECT_THAT(apart.notes(), ElementsAre(HasSubstr("--merge-spellings")));
  EXPECT_TRUE(holds(apart.encode(read("y\nYES\nYes\n")), {-1, 1}));
  const Categories merged(table, "y", {.merge_spellings = true});
  EXPECT_THAT(merged.names(), ElementsAre("no", "yes"));
  EXPECT_TRUE(holds(merged.encode(table), {1, 1, 1, 0, 0, 0}));
}

TEST_F(TableEncoders, FeaturesComeFromTheTrainingRowsAlone) {
  const Table table = read("a,b,c,y\n1,10,u,0\n3,,v,1\n1,20,u,0\n3,inf,w,1\n100,25,z,0\n");
  const FeatureEncoder encoder(table.take({0, 1, 2, 3}), {.ignore = {"Y"}, .max_categories = 2});
  EXPECT_THAT(encoder.columns(), ElementsAre("a", "b", "c"));
  EXPECT_TRUE(is_like(encoder.encode(table), {5, encoder.size()}, float32));
  EXPECT_TRUE(holds(encoder.encode(table), {-1, -1, 0, 1, 0,  //
                                            1,  0,  1, 0, 1,  //
                                            -1, 1,  0, 1, 0,  //
                                            1,  0,  1, 0, 0,  //
                                            98, 2,  0, 0, 0}));
  EXPECT_TRUE(holds(encoder.encode(read("C;more;B;A\nV;x;?;1e300\n")), {1e4, 0, 1, 0, 1}));
  EXPECT_REFUSED(encoder.encode(read("a,c\n1,u\n")), ValueError, "Table::index", "\"b\"");
  EXPECT_REFUSED(encoder.encode(read("a,b,c\n1,ten,u\n")), ValueError, "FeatureEncoder::encode",
                 "\"ten\" on line 2");
}

TEST_F(TableEncoders, IdsAndConstantsAreLeftOutAndNamed) {
  std::string text = ",PassengerId,name,shop_id,acid,same,none,children\n";
  for (int i = 0; i < 30; ++i) {
    text += fmt::format("{},{},n{},{},{},7,,{}\n", i, i * 977, i, i % 2, i,
                        i % 3 == 2 ? "2+" : std::to_string(i % 3));
  }
  const Table table = read(text);
  const FeatureEncoder encoder(table);
  EXPECT_THAT(encoder.columns(), ElementsAre("shop_id", "acid", "children"));
  EXPECT_EQ(encoder.size(), 2 + 1 + 3);
  EXPECT_THAT(encoder.notes(), ElementsAre(HasSubstr(R"(constant: "same", "none")"),
                                           HasSubstr(R"("1", "PassengerId", "name")"),
                                           HasSubstr(R"(categories: "shop_id", "children")")));
  EXPECT_EQ(FeatureEncoder(table, {.categorical = {"name"}, .numeric = {"1", "shop_id"}}).size(),
            1 + 30 + 1 + 1 + 3);
  EXPECT_REFUSED(FeatureEncoder(read("a,b\n1,x\n1,x\n")), ValueError, "FeatureEncoder", "constant");
}

TEST_F(TableEncoders, AStrayWordAmongNumbersIsRefused) {
  const Table table = read("a,b\n1.5,x\nabout 2,y\n3,x\n4,y\n");
  EXPECT_REFUSED(FeatureEncoder(table), ValueError, "FeatureEncoder", "\"about 2\" on line 3",
                 "--missing", "--categorical");
  EXPECT_REFUSED(is_numeric(table, "a"), ValueError, "is_numeric", "line 3");
  EXPECT_REFUSED(is_numeric(read("a\n1.5 cm\n2cm\n"), "a"), ValueError, "is_numeric", "1.5 cm");
  EXPECT_FALSE(is_numeric(table, "b"));
  EXPECT_TRUE(is_numeric(table.take({0, 2}), "a"));
}

TEST_F(TableEncoders, ASnapshotRestoresThem) {
  const Table table = read("a,c,y\n0.1,é,x\n,\"q\"\"\",z\n0.7,,x\n");
  FeatureEncoder features(table, {.ignore = {"y"}});
  Categories labels(table, "y");
  Snapshot().add("features", features).add("labels", labels).save(path());
  FeatureEncoder loaded_features;
  Categories loaded_labels;
  Snapshot().add("features", loaded_features).add("labels", loaded_labels).load(path());
  EXPECT_TRUE(same_bits(loaded_features.encode(table), features.encode(table)));
  EXPECT_TRUE(holds(loaded_labels.encode(table), {0, 1, 0}));
}

}  // namespace
}  // namespace catena::test
