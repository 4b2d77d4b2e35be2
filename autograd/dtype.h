#pragma once

#include <cstdint>
#include <string_view>

namespace heed {

// f32 is for training, f64 for checking gradients, bf16 for storage, and i32 for ids and masks.
enum class DType { f64, f32, bf16, i32 };

constexpr int64_t size_of(DType dtype) { return dtype == DType::f64 ? 8 : dtype == DType::bf16 ? 2 : 4; }

constexpr std::string_view name_of(DType dtype) {
  constexpr std::string_view kNames[] = {"f64", "f32", "bf16", "i32"};
  return kNames[static_cast<int>(dtype)];
}

}  // namespace heed
