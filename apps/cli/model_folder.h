// What the argument MODEL names. A path that is not a model's folder gets a message that says what it is instead.
#pragma once

#include <heed/apps/cli/command.h>
#include <heed/apps/train/detail/seq2seq.h>
#include <heed/data/tokenizer.h>
#include <heed/nn/models/checkpoint.h>

namespace heed::cli {

inline constexpr const char* kModelHelp = "A model's folder, such as the --out of `train`, or a Hugging Face name";

// The folder that MODEL stands for: itself if it is a path, or else that of the hub's model, downloaded if need be.
// Everything below takes such a folder.
std::string find_model(const std::string& model, bool with_weights = true);

struct OpenedModel {
  nn::Gpt2 model;
  data::Tokenizer tokenizer;
};

OpenedModel open_model(const std::string& folder);

// A GPT, a T5 or a BART. For any other model, the error names the command that suits it.
struct OpenedWriter {
  train::detail::Seq2Seq model;
  data::Tokenizer tokenizer;
  std::string generation_config;  // may be empty
};

OpenedWriter open_writer(const std::string& folder);

nn::ModelKind open_kind(const std::string& folder);

// For commands that need only one of the two.
nn::Gpt2 open_weights(const std::string& folder, DType dtype = DType::f32);
data::Tokenizer open_tokenizer(const std::string& folder);
data::Tokenizer open_fitting_tokenizer(const std::string& folder, int64_t vocabulary);  // fails if it has more tokens

// The ids of a text that the user gives to a model. Warns of characters that the tokenizer has no token for.
std::vector<int32_t> encode_input(const data::Tokenizer& tokenizer, std::string_view text);
std::vector<std::vector<int32_t>> encode_inputs(const data::Tokenizer& tokenizer,
                                                const std::vector<std::string>& texts);

}  // namespace heed::cli
