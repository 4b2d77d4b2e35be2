#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace heed {

// What the operands of matrix products are rounded to. Sums, trained weights and their gradients stay f32.
enum class Precision {
  f32,
  bf16,  // the upper half of an f32
  i16,   // 16-bit integers, with a scale for each block of 256
  int8,  // 8-bit integers for the weights that quantized() has stored so, and i16 for the rest
};

inline constexpr std::array<std::string_view, 4> kPrecisionNames = {"f32", "bf16", "i16", "int8"};

constexpr std::string_view name_of(Precision precision) { return kPrecisionNames[static_cast<int>(precision)]; }

constexpr std::optional<Precision> precision_named(std::string_view name) {
  const auto place = std::find(kPrecisionNames.begin(), kPrecisionNames.end(), name) - kPrecisionNames.begin();
  return place < std::ssize(kPrecisionNames) ? std::optional(static_cast<Precision>(place)) : std::nullopt;
}

}  // namespace heed
