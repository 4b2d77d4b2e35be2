#include <heed/apps/explain/debugger/update.h>
#include <heed/autograd/ops.h>

#include <cmath>

namespace heed::explain::debugger {
namespace {

constexpr optim::AdamOptions kAdam;

// Adam's first update moves every weight by the learning rate, so the loss falls by about that times the sum of all
// |g|. A tenth of the loss is plain to see, and small enough for that estimate to hold.
double fitting_adam_rate(const Trace& trace) {
  double slope = 0;
  for (const NamedTensor& parameter : trace.subject().parameters) {
    if (parameter.tensor.grad()) slope += sum(abs(parameter.tensor.grad())).item();
  }
  return fitting_rate(trace.loss(), slope, 0.1);
}

// The parameter with the largest gradient.
int64_t steepest_parameter(const Pass& pass) {
  std::vector<double> norms(pass.trace().subject().parameters.size());
  for (int64_t place = 0; place < std::ssize(norms); ++place) norms[place] = norm_of(pass.gradient(place));
  return std::max_element(norms.begin(), norms.end()) - norms.begin();
}

}  // namespace

void Updates::choose_weight(const Pass& pass, const std::optional<Reference>& reference) {
  if (!reference && place_ >= 0) return;
  const int64_t place = reference ? reference->place : steepest_parameter(pass);
  index_ = largest_in(pass.gradient(place), reference ? reference->window : Window(pass[place].value.rank()));
  place_ = place;
}

std::string Updates::weight_line(const Screen& screen, const Pass& pass) const {
  const std::string name = pass.name(place_) + Axes(screen, pass.trace(), pass[place_]).index_text(index_);
  return screen.wrapped(screen.texts("adam.weight", {{"name", name}}), "  ");
}

std::pair<std::string, Forecast> Updates::descend(const Screen& screen, const Pass& pass, WhatIf& what_if) {
  choose_weight(pass, {});
  const Tensor& weight = pass[place_].value;
  const double g = pass.gradient(place_).at(index_), old_w = weight.at(index_);
  const Forecast forecast = what_if.make(pass.trace(), {.kind = Change::Kind::descent, .rate = given_rate_});
  ++descents_;
  const std::string rate = screen.number(forecast.rate);
  const std::string arithmetic = fmt::format("w = {} - {} * {} = {}", screen.number(old_w, 7), rate,
                                             screen.factor(g, 4), screen.strong(screen.number(weight.at(index_), 7)));
  return {screen.wrapped(screen.strong(screen.texts("descend.heading"))) + weight_line(screen, pass) + '\n' +
              screen.wrapped(arithmetic, "    ") + '\n' +
              (given_rate_ ? "" : screen.say("adam.rate", {{"rate", rate}})),
          forecast};
}

std::string Updates::apply(const Screen& screen, const Pass& pass, const std::optional<Reference>& reference) {
  choose_weight(pass, reference);
  const bool uses_default = !rate_;
  const double rate = rate_ ? *rate_ : rate_.emplace(fitting_adam_rate(pass.trace()));
  if (!adam_) adam_ = std::make_unique<optim::Adam>(pass.trace().subject().parameters, kAdam);
  adam_->set_rate(rate);

  const NamedTensors state = adam_->state();
  const std::string& name = pass.name(place_);
  const Tensor &weight = pass[place_].value, means = find_tensor(state, name + ".m"),
               squares = find_tensor(state, name + ".v");
  const double g = pass.gradient(place_).at(index_), old_w = weight.at(index_);
  const double old_m = means.at(index_), old_v = squares.at(index_);
  adam_->step();
  const int64_t t = ++count_;
  const double m = means.at(index_), v = squares.at(index_), w = weight.at(index_);
  const double m_share = 1 - std::pow(kAdam.beta1, t), v_share = 1 - std::pow(kAdam.beta2, t);
  const double m_hat = m / m_share, v_hat = v / v_share;
  const double step = rate * m_hat / (std::sqrt(v_hat) + kAdam.epsilon);

  const auto n = [&](double value) { return screen.factor(value, 4); };
  std::string text = screen.wrapped(screen.strong(screen.texts("adam.heading", {{"n", std::to_string(t)}})));
  text += weight_line(screen, pass);
  const auto add = [&](const std::string& key, const std::string& arithmetic, double result, int digits = 4) {
    text += '\n' + screen.wrapped(screen.texts(key), "  ");
    text += screen.wrapped(arithmetic + " = " + screen.strong(screen.number(result, digits)), "    ");
  };
  const std::string b1 = n(kAdam.beta1), b2 = n(kAdam.beta2), rest1 = n(1 - kAdam.beta1), rest2 = n(1 - kAdam.beta2);
  add("adam.g", "g", g);
  add("adam.m", fmt::format("m = {0} m + {1} g = {0} * {2} + {1} * {3}", b1, rest1, n(old_m), n(g)), m);
  add("adam.v", fmt::format("v = {0} v + {1} g^2 = {0} * {2} + {1} * {3}^2", b2, rest2, n(old_v), n(g)), v);
  add("adam.correction", fmt::format("m_hat = m / (1 - {}^{}) = {} / {}", b1, t, n(m), n(m_share)), m_hat);
  text += screen.wrapped(fmt::format("v_hat = v / (1 - {}^{}) = {} / {} = {}", b2, t, n(v), n(v_share),
                                     screen.strong(screen.number(v_hat, 4))),
                         "    ");
  add("adam.step",
      fmt::format("step = rate * m_hat / (sqrt(v_hat) + {0}) = {1} * {2} / {3}", n(kAdam.epsilon), n(rate), n(m_hat),
                  n(std::sqrt(v_hat) + kAdam.epsilon)),
      step);
  add("adam.w", fmt::format("w = w - step = {} - {}", screen.number(old_w, 7), n(step)), w, 7);
  return text + '\n' + (uses_default ? screen.say("adam.rate", {{"rate", screen.number(rate)}}) : "");
}

}  // namespace heed::explain::debugger
