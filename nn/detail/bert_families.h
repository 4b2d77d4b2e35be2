// What `transformers` calls the parts of each relative of BERT.
#pragma once

#include <heed/nn/models/bert.h>

namespace heed::nn::detail {

struct BertSpelling {
  BertFamily family;
  const char *model_type, *class_name;     // in config.json; the class is followed by its head, as in "ForMaskedLM"
  const char* body;                        // before the names of the body's tensors
  const char *pooler, *classifier;         // of a classifier
  const char *transform, *norm, *predict;  // of a masked language model
};

inline constexpr BertSpelling kBertSpellings[] = {
    {BertFamily::bert, "bert", "Bert", "bert.", "bert.pooler.dense", "classifier", "cls.predictions.transform.dense",
     "cls.predictions.transform.LayerNorm", "cls.predictions"},
    {BertFamily::distilbert, "distilbert", "DistilBert", "distilbert.", "pre_classifier", "classifier",
     "vocab_transform", "vocab_layer_norm", "vocab_projector"},
    {BertFamily::roberta, "roberta", "Roberta", "roberta.", "classifier.dense", "classifier.out_proj", "lm_head.dense",
     "lm_head.layer_norm", "lm_head"},
    {BertFamily::xlm_roberta, "xlm-roberta", "XLMRoberta", "roberta.", "classifier.dense", "classifier.out_proj",
     "lm_head.dense", "lm_head.layer_norm", "lm_head"},
    {BertFamily::modernbert, "modernbert", "ModernBert", "model.", "head.dense", "classifier", "head.dense",
     "head.norm", "decoder"}};

inline const BertSpelling& spelling_of(BertFamily family) { return kBertSpellings[static_cast<int>(family)]; }

// Null for a model_type that is no BERT's.
inline const BertSpelling* find_bert_spelling(std::string_view model_type) {
  for (const BertSpelling& spelling : kBertSpellings) {
    if (model_type == spelling.model_type) return &spelling;
  }
  if (model_type == "heed-modernbert") return &spelling_of(BertFamily::modernbert);
  return model_type == "heed-bert" ? &spelling_of(BertFamily::bert) : nullptr;
}

}  // namespace heed::nn::detail
