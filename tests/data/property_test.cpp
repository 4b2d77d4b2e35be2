// Random texts, each from its own seed. ICU says what their composed form is.
#include "support.h"
#include "support/dice.h"

using namespace heed::data;

namespace {

constexpr TokenizerFamily kEveryFamily[] = {TokenizerFamily::gpt, TokenizerFamily::bert, TokenizerFamily::t5};

// As a file with this text is read. The first letter keeps U+FEFF from being a byte-order mark.
std::string as_read(const std::string& text) { return decode_text("a" + text, "a random text"); }

std::string random_corpus(heed::test::Dice& dice) {
  std::string corpus;
  for (int line = 0; line < 20; ++line) corpus += dice.text(40) + '\n';
  return as_read(corpus);
}

}  // namespace

TEST_CASE("BPE gives back any text, composed, whatever it has learned from") {
  for (const TokenizerFamily family : kEveryFamily) {
    heed::test::Dice dice(static_cast<uint64_t>(family));
    const auto tokenizer = Tokenizer::train(random_corpus(dice), {.family = family, .size = 320});
    for (int i = 0; i < 200; ++i) {
      std::string text = dice.text(30);
      std::erase(text, '\r');  // which reading would change
      const std::vector<int32_t> ids = tokenizer.encode("a" + text);
      CHECK(tokenizer.decode(ids) == as_read(text));
    }
  }
}

TEST_CASE("a tokenizer of characters gives back the random text that it has learned from") {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    heed::test::Dice dice(seed);
    const std::string corpus = random_corpus(dice);
    const auto tokenizer = Tokenizer::train(corpus, {.method = TokenizerMethod::characters});
    const std::vector<int32_t> ids = tokenizer.encode(corpus);
    CHECK(std::ssize(ids) == count_characters(corpus));
    CHECK(tokenizer.decode(ids) == corpus);
  }
}

TEST_CASE("WordPiece, which drops white space and control characters, gives back a text of the same tokens") {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    heed::test::Dice dice(seed);
    const std::string corpus = random_corpus(dice);
    const auto tokenizer =
        Tokenizer::train(corpus, {.method = TokenizerMethod::wordpiece, .family = TokenizerFamily::bert});
    const std::vector<int32_t> ids = tokenizer.encode(corpus);
    CHECK(ids.size() > 50);
    CHECK(tokenizer.encode(tokenizer.decode(ids)) == ids);
  }
}

TEST_CASE("a tokenizer of random text is the same once saved and loaded") {
  heed::test::Dice dice(1);
  for (const auto method : {TokenizerMethod::characters, TokenizerMethod::bpe, TokenizerMethod::wordpiece}) {
    for (const TokenizerFamily family : kEveryFamily) {
      const std::string corpus = random_corpus(dice);
      const auto trained = Tokenizer::train(corpus, {method, family, dice.between(270, 400), dice.flip()});
      const TokenizerFiles files = trained.to_files(64);
      const ScratchFolder folder;
      folder.write(TokenizerFiles::kTokenizerName, files.tokenizer);
      folder.write(TokenizerFiles::kConfigName, files.config);

      const auto loaded = Tokenizer::load(folder.path());
      CHECK(loaded.to_files(64).tokenizer == files.tokenizer);
      CHECK(loaded.to_files(64).config == files.config);
      const std::string unseen = dice.text(100);
      const Encoding before = trained.encode_pair(corpus, unseen), after = loaded.encode_pair(corpus, unseen);
      CHECK(after.ids == before.ids);
      CHECK(after.offsets == before.offsets);
      CHECK(loaded.decode(after.ids) == trained.decode(before.ids));
    }
  }
}
