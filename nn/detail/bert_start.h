#pragma once

#include <heed/nn/models/bert.h>

#include <filesystem>

namespace heed::nn::detail {

// Weights for a BERT to start from, named as its parameters are.
struct BertStart {
  BertConfig saved;
  NamedTensors weights;

  const BertConfig& config() const { return saved; }
  const NamedTensors& parameters() const { return weights; }
};

// What suits any head: the body's weights, and the pooler's if the folder has one that a classifier would use.
BertStart load_bert_start(const std::filesystem::path& folder);

BertConfig load_bert_config(const std::filesystem::path& folder);  // of the body, without reading its weights

}  // namespace heed::nn::detail
