#include <heed/data/objectives.h>

#include "support.h"

#include <algorithm>
#include <numeric>
#include <set>

using namespace heed::data;
using heed::kNoTarget;
using heed::RandomKey;

namespace {

using Ids = std::vector<int32_t>;

Tokenizer bert_tokenizer() { return sample_tokenizer(TokenizerMethod::wordpiece, TokenizerFamily::bert); }
Tokenizer t5_tokenizer() { return sample_tokenizer(TokenizerMethod::bpe, TokenizerFamily::t5); }

// Puts each span of the target in the place of its sentinel.
Ids restore_spans(const SourceAndTarget& corrupted, const Tokenizer& tokenizer) {
  Ids restored;
  for (const int32_t id : corrupted.source) {
    if (!tokenizer.is_special(id) || id == tokenizer.end_id()) {
      restored.push_back(id);
      continue;
    }
    const auto sentinel = std::find(corrupted.target.begin(), corrupted.target.end(), id);
    REQUIRE(sentinel != corrupted.target.end());
    for (auto next = sentinel + 1; !tokenizer.is_special(*next); ++next) restored.push_back(*next);
  }
  return restored;
}

}  // namespace

TEST_CASE("a four-word sentence has one target, never a special token") {
  const Tokenizer tokenizer = bert_tokenizer();
  const Ids ids = tokenizer.encode_input("the cat 🙂 sat on").ids;
  std::set<size_t> places;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Example example = mask_tokens(ids, tokenizer, RandomKey(seed));
    CHECK(std::count(example.targets.begin(), example.targets.end(), kNoTarget) == 6);
    for (size_t i = 0; i < ids.size(); ++i) {
      if (example.targets[i] != kNoTarget) places.insert(i);
      CHECK((example.targets[i] == kNoTarget ? example.ids[i] : example.targets[i]) == ids[i]);
    }
  }
  CHECK(places == std::set<size_t>{1, 2, 4, 5});
  CHECK(mask_tokens(Ids{2, 1, 3}, tokenizer, RandomKey(1)).targets == Ids(3, kNoTarget));
  CHECK_FAILS(mask_tokens(ids, t5_tokenizer(), RandomKey(1)), "mask token");
  CHECK_FAILS(mask_tokens(ids, tokenizer, RandomKey(1), 1.5), "at most 1");
}

TEST_CASE("masking takes 15%, split 80/10/10, and depends on its key alone") {
  const Tokenizer tokenizer = bert_tokenizer();
  const Ids ids(30, 20);
  double targets = 0, masked = 0, kept = 0, special = 0;
  for (uint64_t seed = 0; seed < 4000; ++seed) {
    const Example example = mask_tokens(ids, tokenizer, RandomKey(seed));
    for (size_t i = 0; i < ids.size(); ++i) {
      if (example.targets[i] == kNoTarget) continue;
      ++targets;
      masked += example.ids[i] == tokenizer.mask_id();
      kept += example.ids[i] == ids[i];
      special += tokenizer.is_special(example.ids[i]);
    }
  }
  CHECK(std::abs(targets / (30 * 4000) - 0.15) < 0.002);
  CHECK(std::abs(masked / targets - 0.8) < 0.01);
  CHECK(std::abs(kept / targets - 0.1) < 0.01);
  CHECK(special == masked);
  CHECK(mask_tokens(ids, tokenizer, RandomKey(1)).ids == mask_tokens(ids, tokenizer, RandomKey(1)).ids);
  CHECK(mask_tokens(ids, tokenizer, RandomKey(1) / 0).targets != mask_tokens(ids, tokenizer, RandomKey(1) / 1).targets);
}

TEST_CASE("a corrupted text and its target restore the text, at any length and rate") {
  const Tokenizer tokenizer = t5_tokenizer();
  for (const int length : {1, 2, 3, 7, 40, 200}) {
    for (const SpanOptions options : {SpanOptions{}, SpanOptions{0.5, 1}, SpanOptions{1, 1}}) {
      for (uint64_t seed = 0; seed < 5; ++seed) {
        Ids ids(length);
        std::iota(ids.begin(), ids.end(), 10);
        const SourceAndTarget corrupted = corrupt_spans(ids, tokenizer, RandomKey(seed), options);
        ids = tokenizer.with_template(ids);
        REQUIRE(corrupted.target.back() == tokenizer.end_id());
        CHECK(corrupted.target.front() == tokenizer.sentinel_id(0));
        CHECK(corrupted.target.size() >= 3);
        CHECK(restore_spans(corrupted, tokenizer) == ids);
        CHECK(corrupt_spans(ids, tokenizer, RandomKey(seed), options).source == corrupted.source);
      }
    }
  }
  CHECK(corrupt_spans({}, tokenizer, RandomKey(1)).target == Ids{1});
  CHECK_FAILS(corrupt_spans(Ids{9}, bert_tokenizer(), RandomKey(1)), "sentinels");
}

TEST_CASE("spans hide 15%, three tokens at a time, anywhere in the text") {
  const Tokenizer tokenizer = t5_tokenizer();
  const SourceAndTarget corrupted = corrupt_spans(Ids(100, 10), tokenizer, RandomKey(1));
  CHECK(corrupted.source.size() == 85 + 5 + 1);
  CHECK(corrupted.target.size() == 15 + 5 + 1);
  std::set<int32_t> hidden;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    hidden.insert(corrupt_spans(Ids{10, 11, 12}, tokenizer, RandomKey(seed)).target[1]);
  }
  CHECK(hidden == std::set{10, 11, 12});
}

TEST_CASE("a decoder reads its target shifted right") {
  const Example example = shift_right(Ids{7, 8, 1}, 0);
  CHECK(example.ids == Ids{0, 7, 8});
  CHECK(example.targets == Ids{7, 8, 1});
  // The end token is trained even when it shares the pad's id.
  CHECK(pack(std::vector{shift_right(Ids{7, 0}, 0)}).targets == Ids{7, 0});
}

TEST_CASE("only a reply and its end token are targets") {
  const Example example = prompt_and_reply(Ids{5, 6, 0}, Ids{7, 8}, 0);
  CHECK(example.ids == Ids{5, 6, 0, 7, 8});
  CHECK(example.targets == Ids{kNoTarget, kNoTarget, 7, 8, 0});
  CHECK(prompt_and_reply(Ids{5, 6, 0}, Ids{7, 8}, 0, 4).ids == Ids{6, 0, 7, 8});
  CHECK(prompt_and_reply(Ids{5}, Ids{6, 7, 8, 9}, 0, 3).targets == Ids{6, 7, 8});
  CHECK(prompt_and_reply(Ids{5}, {}, 0).targets == Ids{0});
  CHECK_FAILS(prompt_and_reply({}, Ids{7}, 0), "separator");
}

TEST_CASE("a word's tag goes on its first token") {
  const Tokenizer tokenizer = bert_tokenizer();
  const std::vector<std::string> words = {"the", "cats", "sat"};
  const Encoding whole = tokenizer.encode_words(words);
  CHECK(first_tokens(whole) == std::vector<int64_t>{1, 2, 4});
  CHECK(tag_first_tokens(whole, Ids{7, 8, 9}).targets == Ids{kNoTarget, 7, 8, kNoTarget, 9, kNoTarget});
  CHECK(tag_first_tokens(tokenizer.encode_words(words, {.max_length = 4}), Ids{7, 8, 9}).targets ==
        Ids{kNoTarget, 7, 8, kNoTarget});
  CHECK_FAILS(tag_first_tokens(whole, Ids{7, 8}), "3 words");
}
