#include <heed/apps/train/ranks/ranks.h>
#include <heed/autograd/detail/narrow.h>

namespace heed::train {
namespace {

size_t share_size(Ranks& ranks, size_t size) {
  auto number = static_cast<double>(size);
  ranks.share(number);
  return static_cast<size_t>(number);
}

// A string, or a vector of numbers.
void share_sequence(Ranks& ranks, auto& values) {
  values.resize(share_size(ranks, values.size()));
  ranks.broadcast(std::as_writable_bytes(std::span(values)));
}

void share_tensor(Ranks& ranks, Tensor& values) {
  if (ranks.leads()) values = heed::detail::stored_form(values);
  Shape shape = ranks.leads() ? values.shape() : Shape();
  share_sequence(ranks, shape);
  const auto dtype = static_cast<DType>(share_size(ranks, ranks.leads() ? static_cast<size_t>(values.dtype()) : 0));
  values = ranks.leads() ? heed::detail::contiguous(values, dtype) : heed::detail::uninitialized(shape, dtype);
  ranks.broadcast({heed::detail::bytes_of(values), static_cast<size_t>(values.size() * heed::size_of(dtype))});
}

}  // namespace

void Ranks::share(Safetensors& contents) {
  std::vector<std::pair<std::string, std::string>> metadata(contents.metadata.begin(), contents.metadata.end());
  metadata.resize(share_size(*this, metadata.size()));
  for (auto& [key, value] : metadata) {
    share_sequence(*this, key);
    share_sequence(*this, value);
  }
  contents.metadata = {metadata.begin(), metadata.end()};

  contents.tensors.resize(share_size(*this, contents.tensors.size()));
  for (auto& [name, values] : contents.tensors) {
    share_sequence(*this, name);
    share_tensor(*this, values);
  }
}

bool Ranks::any(bool ours) {
  double votes = ours ? 1 : 0;
  sum({&votes, 1});
  return votes > 0;
}

Ranks& or_alone(Ranks* ranks) {
  static Ranks alone;
  return ranks != nullptr ? *ranks : alone;
}

}  // namespace heed::train
