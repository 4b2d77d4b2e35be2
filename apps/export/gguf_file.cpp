#include <heed/apps/export/gguf_file.h>
#include <heed/autograd/error.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/io/safetensors.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace heed::gguf {
namespace {

constexpr uint64_t kAlignment = 32, kBlock = 32;

template <typename T>
constexpr uint32_t kValueType = std::is_same_v<T, uint32_t>      ? 4
                                : std::is_same_v<T, int32_t>     ? 5
                                : std::is_same_v<T, float>       ? 6
                                : std::is_same_v<T, bool>        ? 7
                                : std::is_same_v<T, std::string> ? 8
                                                                 : 9;

template <typename T>
void put(std::string& bytes, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    put<uint64_t>(bytes, value.size());
    bytes += value;
  } else {
    put(bytes, kValueType<typename T::value_type>);
    put<uint64_t>(bytes, value.size());
    for (const auto& item : value) put(bytes, item);
  }
}

std::string padding_after(uint64_t size) { return std::string(-size % kAlignment, '\0'); }

// IEEE half precision, to the nearest, ties to even.
uint16_t to_f16(float value) {
  const float size = std::abs(value);
  if (!(size < 65520)) fail("the model has a weight of {}, which 16 bits cannot hold; use --type f32", value);
  const auto bits = std::bit_cast<uint32_t>(size);
  // Below 2^-14 the steps are those of an f32 between 0.5 and 1.
  const uint32_t half = size < 0x1p-14F ? std::bit_cast<uint32_t>(size + 0.5F) - std::bit_cast<uint32_t>(0.5F)
                                        : (bits - (112 << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  return static_cast<uint16_t>(half | (std::signbit(value) ? 0x8000 : 0));
}

// In q8_0 each block of 32 is a scale in f16, and then a byte for each number.
std::string encoded(std::span<const float> values, Type type) {
  std::string bytes;
  for (size_t i = 0; type == Type::f16 && i < values.size(); ++i) put(bytes, to_f16(values[i]));
  for (size_t first = 0; type == Type::q8_0 && first < values.size(); first += kBlock) {
    float largest = 0;
    for (size_t i = 0; i < kBlock && !std::isnan(largest); ++i)  // to_f16() then refuses it
      largest = std::abs(values[first + i]) <= largest ? largest : std::abs(values[first + i]);
    const float scale = largest / 127, factor = scale > 1e-30F ? 1 / scale : 0;
    put(bytes, to_f16(scale));
    for (size_t i = 0; i < kBlock; ++i) bytes += static_cast<char>(std::lround(values[first + i] * factor));
  }
  return bytes;
}

}  // namespace

template <typename T>
void File::add_key(std::string_view key, const T& value) {
  put(keys_, key), put(keys_, kValueType<T>), put(keys_, value);
  ++key_count_;
}
template void File::add_key(std::string_view, const uint32_t&);
template void File::add_key(std::string_view, const float&);
template void File::add_key(std::string_view, const bool&);
template void File::add_key(std::string_view, const std::string&);
template void File::add_key(std::string_view, const std::vector<int32_t>&);
template void File::add_key(std::string_view, const std::vector<std::string>&);

void File::add_tensor(std::string_view name, const Shape& shape, Type type, std::function<Tensor()> values) {
  if (type == Type::q8_0 && shape.back() % kBlock != 0) type = Type::f16;
  put(listing_, name), put(listing_, static_cast<uint32_t>(shape.size()));
  std::for_each(shape.rbegin(), shape.rend(), [&](int64_t size) { put(listing_, size); });
  put(listing_, static_cast<uint32_t>(type)), put(listing_, offset_);
  const uint64_t count = std::accumulate(shape.begin(), shape.end(), uint64_t{1}, std::multiplies());
  offset_ += type == Type::f32 ? 4 * count : type == Type::f16 ? 2 * count : count / kBlock * (kBlock + 2);
  offset_ += padding_after(offset_).size();
  tensors_.push_back({type, std::move(values)});
}

void File::save(const std::filesystem::path& file) const {
  std::string header = "GGUF";
  put<uint32_t>(header, 3), put<uint64_t>(header, tensors_.size()), put(header, key_count_);
  header += keys_ + listing_;
  replace_file_in_pieces(file, [&](const AppendBytes& append) {
    uint64_t size = 0;
    const auto write = [&](std::string_view bytes) { append(bytes), size += bytes.size(); };
    write(header), write(padding_after(size));
    for (const Entry& tensor : tensors_) {
      for_each_piece(tensor.values(), DType::f32, [&](std::string_view bytes) {
        const std::span values(reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float));
        tensor.type == Type::f32 ? write(bytes) : write(encoded(values, tensor.type));
      });
      write(padding_after(size));
    }
  });
}

}  // namespace heed::gguf
