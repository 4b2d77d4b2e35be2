// Writing with a decoder: predict a token, append it, and predict again.
#pragma once

#include <heed/nn/models/gpt2.h>
#include <heed/nn/models/sampling.h>

#include <functional>

namespace heed::nn {

struct GenerationOptions {
  int64_t max_tokens = 200;
  Sampling sampling = {};
  RandomKey key{kDefaultSeed};
  std::vector<int32_t> banned_tokens = {};    // never chosen, such as the unknown token
  std::function<bool(int32_t)> goes_on = {};  // sees each new token, and may say that it is the last
};

enum class StopReason { end_token, max_tokens, caller };

struct Generation {
  std::vector<int32_t> ids;  // the new tokens, without the end token
  StopReason stop_reason = StopReason::max_tokens;
};

// Continues `prompt`, and hands each new token to `on_token` as soon as it is chosen. An empty prompt stands for the
// model's end token, which is what comes before a text. Prompt and output may be longer than the context: the model
// then sees their most recent part. Dropout is off meanwhile.
Generation generate(const Gpt2& model, std::span<const int32_t> prompt, const GenerationOptions& options = {},
                    const std::function<void(int32_t)>& on_token = {});

}  // namespace heed::nn
