// An objective turns an example's ids into what a model reads and what it must predict. The random ones are functions
// of their key: `key / epoch / index` draws afresh each epoch, and `key / index` gives validation the same every time.
#pragma once

#include <heed/autograd/random.h>
#include <heed/data/examples.h>
#include <heed/data/tokenizer.h>

#include <cstdint>
#include <span>
#include <vector>

namespace heed::data {

// BERT's masked language model. A share `rate` of the tokens that are not special become targets, at least one if there
// is one. Of these, 80% are shown as [MASK], 10% as a random token that is not special, and 10% as they are.
Example mask_tokens(std::span<const int32_t> ids, const Tokenizer& tokenizer, RandomKey key, double rate = 0.15);

struct SpanOptions {
  double rate = 0.15;  // the share of the tokens that are hidden; at least one is
  double mean_length = 3;
};

struct SourceAndTarget {
  std::vector<int32_t> source;
  std::vector<int32_t> target;
};

// T5's span corruption:  a b c d e f  gives the source  a <extra_id_0> d <extra_id_1> f </s>
// and the target  <extra_id_0> b c <extra_id_1> e </s>.  `ids` may end with the end token or not.
SourceAndTarget corrupt_spans(std::span<const int32_t> ids, const Tokenizer& tokenizer, RandomKey key,
                              const SpanOptions& options = {});

// For a decoder that learns to write `target`: it reads `start_id` (T5's <pad>), then all of `target` but the last.
Example shift_right(std::span<const int32_t> target, int32_t start_id);

// For a GPT that learns to answer: only the reply and the `end_id` after it are targets. `prompt` ends with whatever
// separates it from the reply. To fit `context`, the longer is cut first: the prompt at its start, the reply at its
// end.
Example prompt_and_reply(std::span<const int32_t> prompt, std::span<const int32_t> reply, int32_t end_id,
                         int64_t context = INT64_MAX);

// Where each word of one text starts in `encoding.ids`. Words that truncation removed are missing from the end.
std::vector<int64_t> first_tokens(const Encoding& encoding);

// For a tagger: the target of a word's first token is the word's tag, and no other token has one.
Example tag_first_tokens(const Encoding& encoding, std::span<const int32_t> tags);

}  // namespace heed::data
