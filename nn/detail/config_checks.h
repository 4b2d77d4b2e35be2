#pragma once

#include <heed/autograd/error.h>
#include <heed/nn/positions.h>

#include <algorithm>
#include <vector>

namespace heed::nn::detail {

// Of the members that every family's configuration has.
template <typename Config>
Config checked(std::string_view family, const Config& config, bool has_relative_positions = false) {
  const std::pair<const char*, int64_t> sizes[] = {{"vocabulary", config.vocabulary},
                                                   {"context", config.context},
                                                   {"layers", config.layers},
                                                   {"heads", config.heads},
                                                   {"width", config.width}};
  for (const auto& [name, size] : sizes) {
    if (size < 1) fail("{}: expected {} to be at least 1, got {}", family, name, size);
  }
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
