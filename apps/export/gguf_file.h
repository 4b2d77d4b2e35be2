// The container, version 3: keys and their values, a list of tensors, and then the tensors' numbers.
#pragma once

#include <heed/apps/export/gguf.h>

namespace heed::gguf {

class File {
 public:
  // T is uint32_t, float, bool, std::string, or a vector of int32_t or of strings.
  template <typename T>
  void add_key(std::string_view key, const T& value);
  // `values` is called when they are written.
  void add_tensor(std::string_view name, const Shape& shape, Type type, std::function<Tensor()> values);

  void save(const std::filesystem::path& file) const;

 private:
  struct Entry {
    Type type;
    std::function<Tensor()> values;
  };

  std::string keys_, listing_;
  uint64_t key_count_ = 0, offset_ = 0;
  std::vector<Entry> tensors_;
};

}  // namespace heed::gguf
