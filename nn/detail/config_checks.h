#pragma once

#include <heed/autograd/error.h>
#include <heed/nn/positions.h>

#include <algorithm>
#include <vector>

namespace heed::nn::detail {

inline constexpr int64_t kMostLayers = 1024;
inline constexpr int64_t kMostLabels = 100'000;

inline void check_size(std::string_view family, std::string_view name, int64_t size, int64_t least, int64_t most) {
  if (size < least) fail("{}: expected {} to be at least {}, got {}", family, name, least, size);
  if (size > most) fail("{}: expected {} to be at most {}, got {}", family, name, most, size);
}

// Such a table is computed, so no stored tensor would show that its size is absurd.
inline void check_table_of_positions(std::string_view family, int64_t context, int64_t columns) {
  constexpr int64_t kMostNumbers = 1 << 25;
  if (context * columns <= kMostNumbers) return;
  fail("{}: sinusoidal or rotary positions of {} numbers each allow a context of at most {}, got {}", family, columns,
       kMostNumbers / columns, context);
}

template <typename Config>
Config checked(std::string_view family, const Config& config, bool has_relative_positions = false) {
  constexpr int64_t kWidest = 1 << 16;
  check_size(family, "vocabulary", config.vocabulary, 1, 1 << 24);
  check_size(family, "context", config.context, 1, 1 << 24);
  check_size(family, "layers", config.layers, 1, kMostLayers);
  check_size(family, "heads", config.heads, 1, 1024);
  check_size(family, "width", config.width, 1, kWidest);
  check_size(family, "hidden", config.hidden, 0, 1 << 20);
  check_size(family, "labels", std::ssize(config.labels), 0, kMostLabels);
  int64_t head_size = config.width / config.heads;
  if constexpr (requires { config.decoder_layers; }) {
    check_size(family, "decoder_layers", config.decoder_layers, 0, kMostLayers);
    check_size(family, "head_size", config.head_size, 0, kWidest);
    if (config.head_size > 0) head_size = config.head_size;
  }
  if (!(config.norm_epsilon >= 0))
    fail("{}: expected norm_epsilon to be 0 or more, got {}", family, config.norm_epsilon);
  if (config.positions == Positions::sinusoidal) check_table_of_positions(family, config.context, config.width);
  if (config.positions == Positions::rotary) check_table_of_positions(family, config.context, head_size);
  if (config.positions == Positions::relative && !has_relative_positions) {
    fail("{} has no relative positions; choose learned, sinusoidal, rotary or none", family);
  }
  return config;
}

// Whether these come from a table with a row for each place, so that a text cannot be longer than the model's context.
inline bool has_longest_text(Positions kind) { return kind != Positions::none && kind != Positions::relative; }

inline void check_fits(std::string_view family, int64_t tokens, int64_t context) {
  if (tokens > context) fail("{}: {} tokens do not fit in its context of {}", family, tokens, context);
}

// The fewest tokens that a sequence with all these places has.
inline int64_t length_to_reach(const std::vector<int32_t>& places) {
  return places.empty() ? 0 : *std::max_element(places.begin(), places.end()) + 1;
}

}  // namespace heed::nn::detail
