#pragma once

#include <heed/nn/models/model.h>

#include <filesystem>

namespace heed::nn {

// How a text becomes one vector. A model that was trained to give such vectors gives good ones only in its own way.
struct SentenceRecipe {
  Pooling pooling = Pooling::mean;
  bool unit_length = false;
  bool lowercase = false;          // before the tokenizer sees the text
  int64_t max_tokens = INT64_MAX;  // the rest of a text is left out, even if the model's context has room for it
};

// From the files of `sentence-transformers`. A folder with no modules.json has the plain recipe.
SentenceRecipe load_sentence_recipe(const std::filesystem::path& folder);
// Writes those files beside a model of that width.
void save_sentence_recipe(const SentenceRecipe& recipe, int64_t width, const std::filesystem::path& folder);

}  // namespace heed::nn
