// The tokenizers that heed trains for BERT and T5.
#include <heed/autograd/random.h>
#include <heed/data/text.h>
#include <heed/data/tokenizer.h>

#include "support.h"

#include <algorithm>
#include <set>

using namespace heed::data;

namespace {

using Ids = std::vector<int32_t>;
using Strings = std::vector<std::string>;
using enum TokenizerMethod;
using enum TokenizerFamily;

Strings spellings(const Tokenizer& tokenizer, const Ids& ids) {
  Strings tokens;
  for (const int32_t id : ids) tokens.push_back(tokenizer.token(id));
  return tokens;
}

Tokenizer word_pieces(std::string_view text, int64_t size = 8000) {
  return Tokenizer::train(text, {.method = wordpiece, .family = bert, .size = size});
}

}  // namespace

TEST_CASE("every method with every family keeps accents, and reads special tokens only in a prompt") {
  for (const TokenizerMethod method : {characters, bpe, wordpiece}) {
    for (const auto& [family, special] : {std::pair{gpt, "<|endoftext|>"}, {bert, "[MASK]"}, {t5, "</s>"}}) {
      CAPTURE(method);
      CAPTURE(family);
      const std::string text = fmt::format("Má mà mạ tiếng {0} má {0} tiếng Ế", special);
      const Tokenizer tokenizer = Tokenizer::train(text, {.method = method, .family = family});
      CHECK(std::set{tokenizer.encode("má"), tokenizer.encode("mà"), tokenizer.encode("mạ")}.size() == 3);
      CHECK(tokenizer.encode("tie\u0302\u0301ng") == tokenizer.encode("tiếng"));
      CHECK(tokenizer.decode(tokenizer.encode_input("Má tiếng").ids, {.skip_special_tokens = true}) == "Má tiếng");
      CHECK_FALSE(tokenizer.strips_accents(text));

      for (const int32_t id : tokenizer.encode(text)) CHECK_FALSE(tokenizer.is_special(id));
      CHECK(tokenizer.encode_input(text).ids == tokenizer.with_template(tokenizer.encode(text)));
      CHECK(spellings(tokenizer, tokenizer.encode(special, {.parse_special_tokens = true})) == Strings{special});

      CHECK_FALSE(tokenizer.encode("🙂").empty());
      CHECK(tokenizer.unknown_characters("má 🙂") == (method == bpe ? Strings{} : Strings{"🙂"}));

      const Tokenizer lower = Tokenizer::train(text, {.method = method, .family = family, .lowercase = true});
      CHECK(lower.decode(lower.encode("MÁ TIẾNG")) == "má tiếng");
    }
  }
}

TEST_CASE("each family has its special tokens in their usual places") {
  for (const TokenizerMethod method : {characters, bpe, wordpiece}) {
    const Tokenizer encoder = sample_tokenizer(method, bert);
    CHECK(Ids{encoder.pad_id().value_or(-1), encoder.unknown_id().value_or(-1), encoder.cls_id().value_or(-1),
              encoder.sep_id().value_or(-1), encoder.mask_id().value_or(-1)} == Ids{0, 1, 2, 3, 4});
    CHECK_FALSE(encoder.end_id());
    const Tokenizer both = sample_tokenizer(method, t5);
    CHECK(Ids{both.pad_id().value_or(-1), both.end_id().value_or(-1)} == Ids{0, 1});
    CHECK(both.unknown_id().has_value() == (method != bpe));
    CHECK(both.sentinel_id(0) == both.size() - 1);
    CHECK(both.sentinel_id(19) == both.size() - 20);
    CHECK_FALSE(both.sentinel_id(20));
  }
  CHECK_FAILS(Tokenizer::train("a", {.family = bert, .sentinels = 1}), "sentinels");
  CHECK_FAILS(Tokenizer::train("a", {.family = t5, .size = 300, .sentinels = 100}), "at least 358 tokens");
}

TEST_CASE("T5's first word is the same token as elsewhere") {
  const Tokenizer tokenizer = sample_tokenizer(bpe, t5);
  CHECK(spellings(tokenizer, tokenizer.encode("cat cat")) == Strings{"Ġcat", "Ġcat"});
}

TEST_CASE("WordPiece makes one token of a word seen twice, and keeps no piece that is unused") {
  const Tokenizer tokenizer = word_pieces("tiếng cat, tiếng cat cats dog");
  CHECK(spellings(tokenizer, tokenizer.encode("tiếng cats dog")) == Strings{"tiếng", "cat", "##s", "d", "##o", "##g"});
  CHECK(tokenizer.size() == 5 + 2 * 11 + 2);
  CHECK(spellings(tokenizer, tokenizer.encode("ếc")) == Strings{"ế", "##c"});
  CHECK(spellings(tokenizer, tokenizer.encode("catz cat")) == Strings{"[UNK]", "cat"});

  StreamDecoder stream(tokenizer);
  Strings pieces;
  for (const int32_t id : tokenizer.encode("cats, tiếng")) pieces.push_back(stream.push(id));
  CHECK(pieces == Strings{"cat", "s", ",", " tiếng"});
}

TEST_CASE("WordPiece fills the size asked for, and exceeds it only for its alphabet") {
  const Tokenizer tokenizer = word_pieces(read_text(fixture("sample.txt")), 190);
  CHECK(tokenizer.size() <= 190);
  CHECK(tokenizer.size() >= 188);
  CHECK(word_pieces("abc abc", 1).size() == 5 + 2 * 3);
  CHECK(word_pieces("").encode("a") == Ids{1});
}

TEST_CASE("WordPiece learns from a long line with no space") {
  std::string line;
  for (uint64_t i = 0; i < 1 << 20; ++i) line += "acgt"[(heed::RandomKey(1) / i).below(4)];
  CHECK(word_pieces(line).encode(line) == Ids{1});
  for (size_t i = 100; i < line.size(); i += 101) line[i] = '-';
  const Tokenizer tokenizer = word_pieces(line, 500);
  const Ids ids = tokenizer.encode(line);
  CHECK(ids.size() < line.size() / 3);
  CHECK(std::count(ids.begin(), ids.end(), 1) == 0);
}

TEST_CASE("truncation keeps the template, and says that it happened") {
  const Tokenizer tokenizer = sample_tokenizer(wordpiece, bert);
  CHECK_FALSE(tokenizer.encode_input("the cat sat", {.max_length = 5}).truncated);
  const Encoding cut = tokenizer.encode_input("the cat sat", {.max_length = 4});
  CHECK(cut.truncated);
  CHECK(spellings(tokenizer, cut.ids) == Strings{"[CLS]", "the", "cat", "[SEP]"});
  const Encoding pair = tokenizer.encode_pair("dog", "the cat sat", {.max_length = 6});
  CHECK(pair.truncated);
  CHECK(pair.segments == Ids{0, 0, 0, 1, 1, 1});
  CHECK_FAILS(tokenizer.encode_input("cat", {.max_length = 2}), "allow at least 3");
}

TEST_CASE("a word that gives no token still gets one") {
  const Strings words = {"cat", "\u200B", ""};
  const Encoding input = sample_tokenizer(wordpiece, bert).encode_words(words);
  CHECK(input.words == Ids{-1, 0, 1, 2, -1});
  CHECK(Ids{input.ids[2], input.ids[3]} == Ids{1, 1});
  CHECK(sample_tokenizer(bpe, t5).encode_words(Strings{"", "cat"}).words == Ids{0, 1, -1});
}
