// Between the checkpoints of GPT-2, T5 and BART, and what chooses among them.
#pragma once

#include <heed/nn/detail/stored_model.h>
#include <heed/nn/models/checkpoint.h>

namespace heed::nn::detail {

// None for another family. A head that heed does not implement is refused by name.
std::optional<ModelKind> writer_kind(const std::filesystem::path& folder, const std::string& type,
                                     const std::vector<std::string>& architectures);

TensorNames t5_names(const EncoderDecoderConfig& config);
TensorNames bart_names(const EncoderDecoderConfig& config);
void save_t5(const EncoderDecoder& model, const std::filesystem::path& folder);
void save_bart(const EncoderDecoder& model, const std::filesystem::path& folder);

// Ties lm_head.weight to the token table, unless config.json says otherwise or the two differ. Says whether it did.
bool tie_output(StoredModel& stored, const std::string& tokens, bool asked);

// Of a classifier that gives one of them.
std::vector<std::string> read_labels(ConfigFile& file);

}  // namespace heed::nn::detail
