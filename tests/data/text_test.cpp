#include "catena/data/text.h"

#include <zlib.h>

#include "support/arrays.h"
#include "support/property.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using namespace std::string_literals;
using TextFiles = ScratchTest;
using Tokens = std::vector<std::string>;

TEST_F(TextFiles, ReadAlikeHoweverTheyWereSaved) {
  const std::string text = "é a\n\nb\n";
  EXPECT_EQ(load_text(write("\xEF\xBB\xBFé a\r\n\r\nb\r\n")), text);
  EXPECT_EQ(load_text(write("é a\r\rb\r")), text);
  EXPECT_EQ(load_text(write("\xE9 a\n\nb\n"), {.encoding = "WINDOWS-1252"}), text);
  EXPECT_EQ(load_text(write("\xFF\xFE\xE9\0\r\0\n\0"s), {.encoding = "UTF-16"}), "é\n");
  EXPECT_EQ(load_text(write("")), "");
  const std::string large(200'000, 'a');
  gzFile gzipped = gzopen(path().c_str(), "wb");
  gzwrite(gzipped, large.data(), large.size());
  gzclose(gzipped);
  EXPECT_EQ(load_text(path()), large);

  EXPECT_REFUSED(load_text(write(bytes_of(path()).substr(0, 50))), FileError, "load_text", "gzip");
  EXPECT_REFUSED(load_text(write("a\n\xE9 b")), FileError, "load_text", "line 2", "encoding");
  EXPECT_REFUSED(load_text(write("a\0b\0"s)), FileError, "load_text", "line 1", "UTF-16");
  EXPECT_REFUSED(load_text(path(), {.encoding = "runes"}), FileError, "load_text", "runes");
}

TEST(Vocabulary, NumbersWordsFromTheMostCommon) {
  const std::string text = " c  b\ta b\n\nd a b <unk>";
  const Vocabulary words(text, {.reserved = {"<pad>"}});
  EXPECT_EQ(words.tokens(), (Tokens{"<pad>", "<unk>", "<eos>", "b", "a", "c", "d"}));
  EXPECT_EQ(words.find("a"), 4);
  EXPECT_EQ(words.find("z"), std::nullopt);
  EXPECT_TRUE(same_bits(words.encode("a z\nb"), array({4, 1, 2, 3, 2})));
  EXPECT_TRUE(holds(words.encode("a\nb", {.end_last_line = false}), {4, 2, 3}));
  EXPECT_EQ(words.decode(words.encode(text)), "c b a b\n\nd a b <unk>\n");
  const Arrays lines = words.encode_lines(text);
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_TRUE(holds(lines[1], {2}));
  EXPECT_TRUE(same_bits(concatenate(lines), words.encode(text)));
  EXPECT_EQ(Vocabulary(text, {.min_count = 2}).tokens(), (Tokens{"<unk>", "<eos>", "b", "a"}));
  EXPECT_EQ(Vocabulary(text, {.end_of_line = "", .max_size = 2}).tokens(), (Tokens{"<unk>", "b"}));
}

TEST(Vocabulary, CutsCharactersByCodePoint) {
  const Vocabulary letters("aé😀é\n", {.unit = TokenUnit::characters, .unknown = ""});
  EXPECT_EQ(letters.tokens(), (Tokens{"é", "a", "😀", "\n"}));
  EXPECT_EQ(letters.decode(array({2, 1, 3})), "😀a\n");
  EXPECT_REFUSED(letters.encode("a\nß"), ValueError, "Vocabulary", "\"ß\" in line 2", "unknown");
  EXPECT_REFUSED(letters.encode_lines("a\n\n\x1B"), ValueError, "Vocabulary", "\\x1b", "line 3");
  EXPECT_REFUSED(letters.decode(array({4})), IndexError, "Vocabulary", "id 4");
  EXPECT_REFUSED(letters.decode(zeros({1})), DtypeError, "Vocabulary", "float32");
  EXPECT_REFUSED(Vocabulary("\xE9"), ValueError, "Vocabulary", "UTF-8");
  EXPECT_REFUSED(Vocabulary("a", {.max_size = 1}), ValueError, "Vocabulary", "2 special");
}

TEST_F(TextFiles, ASavedVocabularyEncodesTheSame) {
  for_all(30, [&] {
    const Tokens pieces{"a", "b", "é", "\"", "\\", "\u00A0", "😀", " ", " ", "\n", "\t", "\1"};
    std::string text;
    for (int count = draw_below(40); count > 0; --count) text += draw_from(pieces);
    const TokenUnit unit = draw_bool() ? TokenUnit::words : TokenUnit::characters;
    const Vocabulary made(text, {.unit = unit});
    made.save(path());
    const Vocabulary loaded = Vocabulary::load(path());
    const Array ids = made.encode(text);
    require(loaded.tokens() == made.tokens(), "the tokens");
    require(same_bits(loaded.encode(text), ids));
    require(same_bits(loaded.encode(loaded.decode(ids)), ids));
    require(unit == TokenUnit::words || loaded.decode(ids) == text, "the characters");
  });
}

TEST_F(TextFiles, ABadVocabularyIsRefused) {
  const auto load = [&](const std::string& tokens) {
    return Vocabulary::load(
        write(R"({"version": 1, "unit": "words", "end_of_line": "", "unknown": "?", "tokens": )" +
              tokens));
  };
  EXPECT_EQ(load(R"(["a", "?"]})").size(), 2);
  EXPECT_REFUSED(load(R"(["?", "?"]})"), FileError, "Vocabulary::load", "twice");
  EXPECT_REFUSED(load(R"(["a"]})"), FileError, "Vocabulary::load", "? has no id");
  EXPECT_REFUSED(load(R"([1]})"), FileError, "Vocabulary::load", "not a vocabulary");
  EXPECT_REFUSED(load(std::string(100'000, '[')), FileError, "Vocabulary::load", "nest");
}

TEST(SharedTexts, HaveTheirPublishedCounts) {
  const std::string ptb = CATENA_SHARED_DIR "/data/ptb/ptb.train.txt.gz";
  const std::string plays = CATENA_SHARED_DIR "/data/tinyshakespeare/input.txt.gz";
  if (!std::ifstream(ptb) || !std::ifstream(plays)) {
    GTEST_SKIP() << "there are no texts in " CATENA_SHARED_DIR;
  }
  const std::string news = load_text(ptb);
  const Vocabulary words(news);
  EXPECT_EQ(words.size(), 10'000);
  EXPECT_EQ(words.encode(news).size(), 887'521 + 42'068);
  EXPECT_EQ(Vocabulary(load_text(plays), {.unit = TokenUnit::characters, .unknown = ""}).size(),
            65);
}

}  // namespace
}  // namespace catena::test
