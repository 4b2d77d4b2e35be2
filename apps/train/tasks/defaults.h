// What suits each kind of training, for the planner. Each function's arguments must outlive its result.
#pragma once

#include <heed/apps/train/tasks/planner.h>

namespace heed::train {

// A GPT on text: gpt_defaults.cpp.
struct TokenCounts {
  int64_t train, valid;
  int64_t document = 0;    // in one that is long for this text; 0 if it has no documents
  bool are_words = false;  // every word is one token
};
// A small model's heads soon fix on the tokens nearby, and then never find that a word far back tells the next one. So
// on short documents it practises copying, for this share of the run. Swapping the pieces of words would cost real
// text 0.15 nats a token.
double copying_share(const Settings& settings, const TokenCounts& tokens);
nn::Config modern_for_text(nn::Config config, const TokenCounts& tokens);
Defaults gpt_defaults(const Start& start, const TokenCounts& tokens, Observer& observer);

// Any model on sources and targets: seq2seq_defaults.cpp.
struct PairsShape {
  int64_t examples;
  double source, target;  // tokens, on average
  int64_t valid_tokens;
};
Defaults pairs_defaults(const Start& start, const PairsShape& pairs);

// Either of those, from a pretrained model. The context is enough for a paragraph: a model's own, of 512 or 1,024,
// would leave room for only one example in a batch.
inline constexpr int64_t kTunedContext = 128;
inline constexpr double kPretrainedWriter = 2e7;  // parameters, or more
bool is_pretrained_writer(const Start& start);
Defaults tuning_defaults(const Start& start, const std::function<Load(Settings&)>& load);

// Masked tokens, classes, tags and sentence vectors: encoder_defaults.cpp.
struct ExampleCounts {
  int64_t examples = 0, tokens = 0, unknown_tokens = 0, valid_tokens = 0;
  double squared_lengths = 0;

  void add(std::span<const int32_t> ids, const data::Tokenizer& tokenizer);
};
bool is_pretrained_reader(const Start& start);
Defaults encoder_defaults(const Start& start, const ExampleCounts& counts);
// `sample` stands for a text of `bytes`.
data::Tokenizer learn_encoder_tokenizer(Settings& settings, nn::HeadKind head, std::string_view sample, int64_t bytes);
int64_t choose_encoder_context(Start& start, std::vector<int64_t> lengths);  // of the inputs

}  // namespace heed::train
