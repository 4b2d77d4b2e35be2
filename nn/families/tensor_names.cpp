#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/families/tensor_names.h>

#include <algorithm>
#include <map>

namespace heed::nn {

Shape StoredPart::joined_shape(Shape of_part) const {
  of_part[0] *= parts;
  if (transposed) std::swap(of_part[0], of_part[1]);
  return of_part;
}

Tensor StoredPart::join(const std::vector<Tensor>& all_parts) const {
  const NoGrad no_grad;
  const Tensor joined = parts == 1 ? all_parts[0].detach() : concat(all_parts);
  return transposed ? transpose(joined) : joined;
}

Tensor StoredPart::take(const Tensor& joined, const Shape& shape) const {
  const Shape expected = joined_shape(shape);
  if (!joined) fail("the tensor {} is missing", name);
  if (joined.shape() != expected)
    fail("the tensor {} has the shape {}, but config.json calls for {}", name, to_string(joined.shape()),
         to_string(expected));
  if (joined.dtype() == DType::i32)
    fail("the tensor {} holds whole numbers, and heed implements no quantised weights", name);
  return split(transposed ? transpose(joined) : joined, parts)[part];
}

TensorNames::TensorNames(const Config& config)
    : family_prefix_(config.family->prefix),
      body_path_(config.body() == BodyKind::encoder ? "bert." : ""),
      body_(config.family->names(config)) {
  if (config.head == HeadKind::none) return;
  const HeadLayout layout = config.family->head(config);
  if (layout.prefixes_body) prefix_ = family_prefix_;
  head_ = {{layout.dense, head_paths(config.head).dense},
           {layout.norm, head_paths(config.head).norm},
           {layout.projection, traits_of(config.head).scores_tokens ? "output" : "classifier"}};
  token_bias_ = layout.token_bias;
}

StoredPart TensorNames::find(const std::string& parameter) const {
  if (parameter == "predictions.bias") return {token_bias_};
  const size_t dot = parameter.rfind('.');
  std::string module = parameter.substr(0, dot), layer;
  const std::string ending = parameter.substr(dot);
  for (const StoredName& row : head_)
    if (row.path == module) return {row.stored + ending};

  module.erase(0, body_path_.size());
  if (const size_t start = module.find_first_of("0123456789"); start != std::string::npos) {
    layer = module.substr(start, module.find('.', start) - start);
    module.replace(start, layer.size(), "#");
  }
  const auto row = std::ranges::find(body_, module, &StoredName::path);
  if (row == body_.end()) fail("this family has no stored name for the parameter {}", parameter);
  std::string name = prefix_ + row->stored + ending;
  if (const size_t mark = name.find('#'); mark != std::string::npos) name.replace(mark, 1, layer);
  return {name, std::ranges::count(body_.begin(), row, row->stored, &StoredName::stored),
          std::ranges::count(body_, row->stored, &StoredName::stored), row->transposed && ending == ".weight"};
}

std::vector<std::pair<StoredPart, NamedTensors>> TensorNames::group(const NamedTensors& parameters) const {
  std::map<std::string, NamedTensors> parts_of;
  std::vector<std::pair<StoredPart, NamedTensors>> groups;
  for (const NamedTensor& parameter : parameters) {
    const StoredPart where = find(parameter.name);
    NamedTensors& parts = parts_of[where.name];
    parts.resize(where.parts);
    parts[where.part] = parameter;
    if (std::ranges::all_of(parts, [](const NamedTensor& part) { return static_cast<bool>(part.tensor); }))
      groups.emplace_back(where, parts);
  }
  return groups;
}

NamedTensors TensorNames::to_stored(const NamedTensors& parameters) const {
  NamedTensors stored;
  for (const auto& [where, parts] : group(parameters))
    stored.push_back({where.name, where.join(transformed(parts, &NamedTensor::tensor))});
  return stored;
}

std::string TensorNames::usual_name(std::string stored) const {
  if (stored.ends_with("LayerNorm.gamma")) stored.replace(stored.rfind('.'), stored.size(), ".weight");
  if (stored.ends_with("LayerNorm.beta")) stored.replace(stored.rfind('.'), stored.size(), ".bias");
  std::string usual = prefix_ + stored.substr(stored.starts_with(family_prefix_) ? family_prefix_.size() : 0);
  // BERT's pooler is stored within its body.
  const bool is_dense = !head_.empty() && usual.starts_with(head_[0].stored + '.');
  return is_of_body(usual) || is_dense ? usual : stored;
}

bool TensorNames::is_of_body(const std::string& usual) const {
  return std::ranges::any_of(body_, [&](const StoredName& row) {
    return !row.stored.empty() && usual.starts_with(prefix_ + row.stored.substr(0, row.stored.find('.')) + '.');
  });
}

}  // namespace heed::nn
