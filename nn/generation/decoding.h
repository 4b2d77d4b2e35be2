// Writing with a decoder: predict a token, append it, and predict again.
#pragma once

#include <heed/nn/generation/sampling.h>
#include <heed/nn/models/model.h>

#include <functional>

namespace heed::nn {

// When a beam search that has finished as many texts as it has beams gives up on the others.
enum class EarlyStopping {
  if_behind,  // once the best of them, ended here, would beat no finished text
  at_once,
  never  // only once no length could help them
};

// What a decoder has read of a text, to be kept from one turn of a conversation to the next.
struct ReadText {
  std::vector<int32_t> ids;
  Cache cache;
};

struct GenerationOptions {
  int64_t max_tokens = 200;
  Sampling sampling = {};
  RandomKey key{kDefaultSeed};
  std::vector<int32_t> banned_tokens = {};    // never chosen, such as the unknown token
  std::function<bool(int32_t)> goes_on = {};  // sees each new token, and may say that it is its text's last
  int64_t beams = 1;                          // more is beam search, in which `sampling` and `goes_on` have no say
  // A sampled token that may not follow those written is drawn again. Greedy and beam search do not ask.
  std::function<bool(std::span<const int32_t> written, int32_t id)> may_follow = {};
  // Whether each of a GPT's texts is computed to the bit as it would be alone. That takes smaller batches.
  bool same_as_alone = false;
  // For one prompt: as far as it starts like this text, it is not read again. Afterwards this holds what was read.
  ReadText* read_text = nullptr;

  // The rest acts as in `transformers`. A length counts the prompt too, or an encoder-decoder's start token.
  int64_t min_tokens = 0;  // no end token before so many
  int64_t min_length = 0, max_length = INT64_MAX;
  double length_penalty = 1;  // beam search compares texts by log-probability / tokens^length_penalty
  EarlyStopping early_stopping = EarlyStopping::if_behind;
  double repetition_penalty = 1;  // of tokens so far: it divides a positive score, and multiplies a negative one
  int64_t no_repeat_ngram = 0;    // no run of this many tokens comes twice; 0 allows any
  std::vector<std::vector<int32_t>> banned_runs = {};
  std::vector<int32_t> banned_at_start = {};
  std::optional<int32_t> start_token = {};   // in place of an encoder-decoder's own
  std::vector<int32_t> end_tokens = {};      // in place of the model's own
  std::optional<int32_t> forced_first = {};  // follows a text of one token, such as the start token
  std::vector<int32_t> forced_last = {};     // only these may fill the last place
  std::optional<int32_t> begin_token = {};   // what a GPT's empty prompt stands for
};

enum class StopReason { end_token, max_tokens, caller };

struct Generation {
  std::vector<int32_t> ids;  // the new tokens, without the end token
  StopReason stop_reason = StopReason::max_tokens;
};

// A decoder continues `prompt`, and an encoder-decoder answers it. Each new token goes to `on_token` as soon as it is
// certain. Dropout is off meanwhile.
//
// To a decoder, an empty prompt stands for the options' begin token, or else the model's end token, which is what comes
// before a text. Its prompt and output may be longer than the context: it then sees their most recent part. An
// encoder-decoder with absolute positions writes at most a context of tokens.
Generation generate(const Model& model, std::span<const int32_t> prompt, const GenerationOptions& options = {},
                    const std::function<void(int32_t)>& on_token = {});

// A text for each input, written in batches; none depends on the other inputs, but for rounding. Input i samples with
// keys[i], or with the options' key if there are no keys.
std::vector<Generation> generate_each(const Model& model, const std::vector<std::vector<int32_t>>& inputs,
                                      const GenerationOptions& options = {}, std::span<const RandomKey> keys = {});

// For a model of your own, whose forward(Tokens) gives the next token's logits at each position. With no cache, it
// reads the whole text again for each token. It has only the options' end tokens.
Generation generate_uncached(const std::function<Tensor(const Tokens&)>& logits, std::span<const int32_t> prompt,
                             const GenerationOptions& options);
template <typename Own>
  requires(!std::is_same_v<Own, Model>)
Generation generate(const Module<Own>& model, std::span<const int32_t> prompt, const GenerationOptions& options = {}) {
  const Evaluating evaluating(model);
  return generate_uncached([&](const Tokens& texts) { return model(texts); }, prompt, options);
}

}  // namespace heed::nn
