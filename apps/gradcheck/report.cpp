#include <heed/apps/gradcheck/cases.h>
#include <heed/apps/gradcheck/report.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/nn/models/checkpoint.h>

#include <algorithm>

namespace heed::gradcheck {
namespace {

constexpr int64_t kTokens = 3;  // enough for one token to weigh two others
constexpr int64_t kMostElements = 8;
constexpr int64_t kWeightsRead = 1'000'000'000;  // by all forward passes together: some seconds of work

GradientReport& row_named(std::vector<GradientReport>& rows, const std::string& name) {
  const auto row = std::find_if(rows.begin(), rows.end(), [&](const GradientReport& r) { return r.name == name; });
  return row != rows.end() ? *row : rows.emplace_back(GradientReport{name});
}

// The first layer's gradients have passed through all the others, which run the same code.
bool is_of_later_layer(const NamedTensor& parameter) {
  return parameter.name.find("layers.") != std::string::npos && parameter.name.find("layers.0.") == std::string::npos;
}

std::vector<GradientReport> check_parameters(const nn::ModuleBase& model, GradientCheckOptions options,
                                             const std::function<Tensor()>& loss) {
  NamedTensors parameters = model.parameters();
  if (options.elements == 0) {
    if (2 * std::ssize(parameters) * model.parameter_count() > 10 * kWeightsRead)
      std::erase_if(parameters, is_of_later_layer);
    const int64_t affordable = kWeightsRead / (2 * std::ssize(parameters) * model.parameter_count());
    options.elements = std::clamp<int64_t>(affordable, 1, kMostElements);
  }
  std::vector<GradientReport> rows;
  for (const GradientCheck& check : check_gradients(loss, parameters, options))
    rows.push_back({check.name, check.elements, check});
  return rows;
}

}  // namespace

std::vector<GradientReport> check_operations(const GradientCheckOptions& options) {
  std::vector<GradientReport> rows;
  for (const Case& c : small_cases()) {
    GradientReport& row = row_named(rows, c.name.substr(0, c.name.find(':')));
    for (const Mode mode : {Mode::fused, Mode::composed}) {
      const UseMode use_mode(mode);
      for (GradientCheck& check : check_case(c, options)) {
        if (mode == Mode::fused) row.elements += check.elements;
        check.name = fmt::format("{} ({}): {}", c.name, mode == Mode::fused ? "fused" : "composed", check.name);
        if (check.error > row.worst.error) row.worst = check;
      }
    }
  }
  return rows;
}

std::vector<GradientReport> check_model(const nn::Model& model, GradientCheckOptions options) {
  const RandomKey key(options.seed);
  const auto draw = [&](std::string_view what, int64_t count, int64_t limit) {
    return cast(uniform({count}, key / what, DType::f64) * static_cast<double>(limit), DType::i32);
  };
  const nn::Config& config = model.config();
  const auto tokens = [&](std::string_view what) {
    const Tensor ids = draw(what, std::min(kTokens, config.context), config.vocabulary);
    // Padding gets no gradient, though it bears on the loss.
    return nn::tokens_of(where(equal(ids, config.pad_token), config.pad_token == 0 ? 1 : 0, ids));
  };
  return check_parameters(model, options, [&] {
    if (traits_of(config.head).scores_tokens)
      return model.loss(tokens("text"), tokens("written"), tokens("targets").ids);
    const Tensor logits = model(tokens("text"));  // with no head, a label for each channel
    return cross_entropy(logits, draw("labels", logits.shape(0), logits.shape(1)));
  });
}

}  // namespace heed::gradcheck
