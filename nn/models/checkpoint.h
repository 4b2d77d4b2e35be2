// Models as Hugging Face folders hold them: config.json, and model.safetensors under the names of `transformers`.
#pragma once

#include <heed/nn/models/bart.h>
#include <heed/nn/models/bert.h>
#include <heed/nn/models/gpt2.h>
#include <heed/nn/models/t5.h>

#include <filesystem>

namespace heed::nn {

// The kinds of BERT take in its relatives. A body has no head, as is usual for a model of sentence vectors.
// `gpt2` is any decoder that writes, so a Llama too, and `encoder_decoder` is a T5 or a BART.
enum class ModelKind {
  gpt2,
  bert_masked_lm,
  bert_classifier,
  bert_tagger,
  encoder_decoder,
  bert_body,
  gpt2_classifier,
  bart_classifier
};

// From the folder's config.json.
ModelKind model_kind(const std::filesystem::path& folder);

// A model comes back ready for use, with dropout off. A tensor that is missing, misshapen or left over is an error.
Gpt2 load_gpt2(const std::filesystem::path& folder, DType dtype = DType::f32);
Bert load_bert(const std::filesystem::path& folder, DType dtype = DType::f32);  // the body, whatever head it has
BertMaskedLm load_bert_masked_lm(const std::filesystem::path& folder, DType dtype = DType::f32);
BertClassifier load_bert_classifier(const std::filesystem::path& folder, DType dtype = DType::f32);
BertTagger load_bert_tagger(const std::filesystem::path& folder, DType dtype = DType::f32);
T5 load_t5(const std::filesystem::path& folder, DType dtype = DType::f32);
EncoderDecoder load_bart(const std::filesystem::path& folder, DType dtype = DType::f32);
EncoderDecoder load_encoder_decoder(const std::filesystem::path& folder, DType dtype = DType::f32);  // either of those
Gpt2Classifier load_gpt2_classifier(const std::filesystem::path& folder, DType dtype = DType::f32);
BartClassifier load_bart_classifier(const std::filesystem::path& folder, DType dtype = DType::f32);

void save_model(const Gpt2& model, const std::filesystem::path& folder);
void save_model(const BertMaskedLm& model, const std::filesystem::path& folder);
void save_model(const BertClassifier& model, const std::filesystem::path& folder);
void save_model(const BertTagger& model, const std::filesystem::path& folder);
void save_model(const EncoderDecoder& model, const std::filesystem::path& folder);

// Tensors named as the model's parameters() are (weights, or their gradients), under the checkpoint's names and in its
// layout.
NamedTensors to_checkpoint_names(const Gpt2Config& config, const NamedTensors& tensors);
NamedTensors to_checkpoint_names(const BertConfig& config, ModelKind kind, const NamedTensors& tensors);
NamedTensors to_checkpoint_names(const EncoderDecoderConfig& config, const NamedTensors& tensors);

}  // namespace heed::nn
