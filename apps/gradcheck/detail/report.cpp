#include <heed/apps/gradcheck/detail/outcome.h>
#include <heed/apps/gradcheck/detail/report.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>

#include <algorithm>

namespace heed::detail {
namespace {

constexpr int64_t kTokens = 3;  // enough for one token to weigh two others
constexpr int64_t kMostElements = 8;
constexpr int64_t kWeightsRead = 1'000'000'000;  // by all forward passes together: some seconds of work

GradientReport& row_named(std::vector<GradientReport>& rows, const std::string& name) {
  const auto row = std::find_if(rows.begin(), rows.end(), [&](const GradientReport& r) { return r.name == name; });
  return row != rows.end() ? *row : rows.emplace_back(GradientReport{name});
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

std::vector<GradientReport> check_model(const nn::Gpt2& model, GradientCheckOptions options) {
  const NamedTensors parameters = model.parameters();
  if (options.elements == 0) {
    const int64_t affordable = kWeightsRead / (2 * std::ssize(parameters) * model.parameter_count());
    options.elements = std::clamp<int64_t>(affordable, 1, kMostElements);
  }
  std::vector<int32_t> text;
  for (int64_t place = 0; place <= std::min(kTokens, model.config().context); ++place) {
    text.push_back(static_cast<int32_t>((RandomKey(options.seed) / place).below(model.config().vocabulary)));
  }
  const Tensor ids = slice(tensor(text), 0, 0, -1), targets = slice(tensor(text), 0, 1, std::ssize(text));

  std::vector<GradientReport> rows;
  for (const GradientCheck& check : check_gradients([&] { return model.loss(ids, targets); }, parameters, options)) {
    rows.push_back({check.name, check.elements, check});
  }
  return rows;
}

}  // namespace heed::detail
