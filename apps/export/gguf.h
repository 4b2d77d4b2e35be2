// A model as one file that llama.cpp and Ollama read, with its tokenizer and its chat template.
#pragma once

#include <heed/data/tokenizer.h>
#include <heed/nn/models/model.h>

#include <filesystem>

namespace heed::gguf {

enum class Type { f32 = 0, f16 = 1, q8_0 = 8 };  // as the format numbers them

void check_family(const nn::Config& config);  // fails, by name, for all but a Llama and the Qwens

// Matrices are stored in `type`, or in f16 if their rows do not divide into its blocks. Vectors stay in f32.
void save(const nn::Model& model, const data::Tokenizer& tokenizer, const std::filesystem::path& file,
          Type type = Type::q8_0);

}  // namespace heed::gguf
