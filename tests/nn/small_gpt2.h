#pragma once

#include <heed/nn/nn.h>

namespace heed::test {

inline constexpr nn::Gpt2Config kSmallGpt2{.vocabulary = 11, .context = 40, .layers = 2, .heads = 2, .width = 8};

// Every mix of norm placement and positions.
inline std::vector<nn::Gpt2Config> gpt2_variants() {
  std::vector<nn::Gpt2Config> configs;
  for (const nn::Norm norm : {nn::Norm::pre, nn::Norm::post}) {
    for (const auto positions : {nn::Positions::learned, nn::Positions::sinusoidal, nn::Positions::none}) {
      configs.push_back(kSmallGpt2);
      configs.back().norm = norm;
      configs.back().positions = positions;
    }
  }
  return configs;
}

// Its parameters are large and all different, so that each shows in the output.
inline nn::Gpt2 random_gpt2(const nn::Gpt2Config& config) {
  return nn::Gpt2(config, nn::Builder(1, DType::f32, [](const std::string& path, const Shape& shape) {
                    return normal(shape, RandomKey(1) / path) * 0.5;
                  }));
}

inline Tensor random_ids(const Shape& shape) { return cast(uniform(shape) * kSmallGpt2.vocabulary, DType::i32); }

}  // namespace heed::test
