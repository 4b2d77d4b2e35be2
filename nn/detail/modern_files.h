// The layouts of Llama and ModernBERT, for the checkpoints of a GPT and a BERT to turn to.
#pragma once

#include <heed/nn/detail/stored_model.h>
#include <heed/nn/models/checkpoint.h>

namespace heed::nn::detail {

TensorNames llama_names(const Gpt2Config& config);
Gpt2Config bind_llama(ConfigFile& file, Gpt2Config config);
Gpt2Config read_llama(StoredModel& stored);

BertConfig published_modernbert();
TensorNames modernbert_names(const BertConfig& config, ModelKind kind, const std::string& body);
void bind_modernbert_layers(ConfigFile& file, BertConfig& config, ModelKind kind);

}  // namespace heed::nn::detail
