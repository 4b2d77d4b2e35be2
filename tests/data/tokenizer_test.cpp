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

std::string sample() { return read_text(fixture("sample.txt")); }

std::vector<Tokenizer> both_kinds() {
  return {Tokenizer::train_characters(sample()), Tokenizer::train_bpe(sample(), 400)};
}

Tokenizer bytes_only() { return Tokenizer::train_bpe("", 257); }

Strings readable(const Tokenizer& tokenizer, std::string_view text) {
  Strings tokens;
  for (const int32_t id : tokenizer.encode(text)) tokens.push_back(tokenizer.readable_token(id));
  return tokens;
}

// What a stream prints after each byte, and at the end.
Strings stream_bytes(std::string_view bytes) {
  const Tokenizer tokenizer = bytes_only();
  StreamDecoder stream(tokenizer);
  Strings pieces;
  for (const int32_t id : tokenizer.encode(bytes)) pieces.push_back(stream.push(id));
  pieces.push_back(stream.finish());
  return pieces;
}

}  // namespace

TEST_CASE("a character tokenizer has the text's characters in order, then the special tokens") {
  const Tokenizer tokenizer = Tokenizer::train_characters("bệ a\nb");
  Strings tokens;
  for (int32_t id = 0; id < tokenizer.size(); ++id) tokens.push_back(tokenizer.token(id));
  CHECK(tokens == Strings{"\n", " ", "a", "b", "ệ", "<unk>", "<|endoftext|>"});
  CHECK(tokenizer.unknown_id() == 5);
  CHECK(tokenizer.end_id() == 6);
  CHECK(tokenizer.encode("ab ệ") == Ids{2, 3, 1, 4});
}

TEST_CASE("BPE merges the most frequent pair first, and stops when no pair repeats") {
  // "es" and "st" occur four times, "lo" and "ow" three times.
  const Tokenizer tokenizer = Tokenizer::train_bpe("low\nlow\nlowest\nbest\nrest\ntest", 1000);
  Strings learned;
  for (int32_t id = 256; id < tokenizer.size(); ++id) learned.push_back(tokenizer.token(id));
  CHECK(learned == Strings{"es", "est", "lo", "low", "<|endoftext|>"});
  CHECK(readable(tokenizer, "slowest") == Strings{"s", "low", "est"});
  CHECK_FALSE(tokenizer.unknown_id());
  CHECK(Tokenizer::train_bpe(sample(), 300).size() == 300);
  CHECK_FAILS(Tokenizer::train_bpe(sample(), 256), "at least 257 tokens");
}

TEST_CASE("accents keep words apart, and composed or decomposed makes no difference") {
  for (const Tokenizer& tokenizer : both_kinds()) {
    const std::set<Ids> words{tokenizer.encode(" ma"), tokenizer.encode(" má"), tokenizer.encode(" mà"),
                              tokenizer.encode(" mạ")};
    CHECK(words.size() == 4);
    CHECK(tokenizer.encode("tie\u0302\u0301ng") == tokenizer.encode("ti\u1EBFng"));
    CHECK(tokenizer.decode(tokenizer.encode(sample())) == sample());
  }
  CHECK(Tokenizer::train_characters("e\u0302\u0301").token(0) == "\u1EBF");
  CHECK(readable(Tokenizer::train_bpe("e\u0302\u0301\ne\u0302\u0301", 300), "\u1EBF") == Strings{"\u1EBF"});
}

TEST_CASE("a special token is plain text unless parsing is asked for") {
  const std::string text = "a<|endoftext|><unk>[MASK]</s><|endoftext|>";
  for (const Tokenizer& tokenizer : {Tokenizer::train_characters(text), Tokenizer::train_bpe(text, 400)}) {
    const Ids plain = tokenizer.encode(text);
    CHECK(std::count(plain.begin(), plain.end(), tokenizer.end_id()) == 0);
    CHECK(std::count(plain.begin(), plain.end(), tokenizer.unknown_id()) == 0);
    CHECK(tokenizer.decode(plain, {.skip_special_tokens = true}) == text);

    const Ids parsed = tokenizer.encode("a<|endoftext|>", {.parse_special_tokens = true});
    CHECK(parsed.size() == 2);
    CHECK(parsed.back() == tokenizer.end_id());
    CHECK(tokenizer.decode(parsed) == "a<|endoftext|>");
    CHECK(tokenizer.decode(parsed, {.skip_special_tokens = true}) == "a");
  }
}

TEST_CASE("a character never seen in training becomes bytes, or the unknown token") {
  const Tokenizer characters = Tokenizer::train_characters("ab");
  CHECK(characters.decode(characters.encode("a🙂e\u0301🙂b")) == "a<unk><unk><unk>b");
  CHECK(characters.unknown_characters("a🙂e\u0301🙂b") == Strings{"🙂", "\u00E9"});
  const Tokenizer bpe = Tokenizer::train_bpe("ab", 300);
  CHECK(bpe.decode(bpe.encode("a🙂b")) == "a🙂b");
  CHECK(bpe.unknown_characters("a🙂 b").empty());
}

TEST_CASE("a stream prints each character as soon as it is whole") {
  CHECK(stream_bytes("aệb") == Strings{"a", "", "", "ệ", "b", ""});
  CHECK(stream_bytes("🙂") == Strings{"", "", "", "🙂", ""});
}

TEST_CASE("a stream replaces bytes as soon as they cannot become a character") {
  CHECK(stream_bytes("\x80z") == Strings{"\uFFFD", "z", ""});
  CHECK(stream_bytes("\xFF") == Strings{"\uFFFD", ""});
  CHECK(stream_bytes("\xE1\xBBz") == Strings{"", "", "\uFFFDz", ""});
  CHECK(stream_bytes("\xE1\xC3\xA9") == Strings{"", "\uFFFD", "é", ""});
  CHECK(stream_bytes("\xED\xA0") == Strings{"", "\uFFFD\uFFFD", ""});
  CHECK(stream_bytes("z\xE1\xBB") == Strings{"z", "", "", "\uFFFD"});
}

TEST_CASE("tokens have a readable form") {
  const Tokenizer tokenizer = Tokenizer::train_bpe(" the the ệ ộ", 400);
  CHECK(readable(tokenizer, " the ệ\n\t\x01") == Strings{" the", " \\xE1\\xBB", "\\x87", "\\n", "\\t", "\\x01"});
  CHECK(tokenizer.token(tokenizer.encode(" the").front()) == "Ġthe");
}

TEST_CASE("an id past the vocabulary has no token, and decodes to nothing") {
  Ids ids = bytes_only().encode("ệ");
  ids.insert(ids.begin() + 1, 257);
  CHECK(bytes_only().decode(ids) == "ệ");
  CHECK_FAILS(bytes_only().token(257), "no token has the id 257");
  CHECK_FAILS(bytes_only().token(-1), "the ids are 0 to 256");
}

TEST_CASE("a long line with no space is learned and encoded") {
  constexpr int kLength = 1 << 20;
  std::string letters;
  for (uint64_t i = 0; i < kLength; ++i) letters += "acgt"[(heed::RandomKey(1) / i).below(4)];
  const Tokenizer tokenizer = Tokenizer::train_bpe(letters, 500);
  const Ids ids = tokenizer.encode(letters);
  CHECK(ids.size() < kLength / 3);
  CHECK((tokenizer.decode(ids) == letters));

  const std::string same(4 * kLength, 'a');
  const Tokenizer doubling = Tokenizer::train_bpe(same, 500);
  CHECK((doubling.encode(same) == Ids(same.size() / 256, 263)));  // eight doublings make the longest token
}
