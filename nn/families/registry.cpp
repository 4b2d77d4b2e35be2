#include <heed/nn/families/family.h>

#include <fmt/ranges.h>

namespace heed::nn {

extern const Family kDistilBert, kRoberta, kXlmRoberta, kMpnet, kQwen2, kQwen3;

std::span<const Family* const> families() {
  static constexpr const Family* kAll[] = {&kBert, &kDistilBert, &kRoberta, &kXlmRoberta, &kMpnet, &kModernBert,
                                           &kGpt2, &kLlama,      &kQwen2,   &kQwen3,      &kT5,    &kBart};
  return kAll;
}

const Family& find_family(std::string_view model_type) {
  std::vector<std::string_view> known;
  for (const Family* family : families()) {
    if (model_type == family->type || model_type == own_type_of(*family)) return *family;
    known.push_back(family->type);
  }
  fail("the model_type is \"{}\"; expected one of {}", model_type, fmt::join(known, ", "));
}

}  // namespace heed::nn
