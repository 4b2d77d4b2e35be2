#include <heed/apps/explain/what_if.h>
#include <heed/autograd/autograd.h>

#include <cmath>

namespace heed::explain {
namespace {

constexpr double kLargestNumber = 1e6;

double dot_of(const Tensor& gradient, const Tensor& move) { return sum(cast(gradient * move, DType::f64)).item(); }

const Value& value_with_gradient(const Trace& trace, int64_t place) {
  if (place < 0 || place >= std::ssize(trace.values()) || !trace[place].gradient)
    fail("that is a constant, or the loss does not depend on it; choose a value that has a gradient");
  return trace[place];
}

// What is to be added to the value.
Tensor move_of(const Value& value, const Change& change) {
  if (change.numbers.empty() || change.at < 0 || change.at > value.value.size() - std::ssize(change.numbers))
    fail("the value has no such element");
  const Tensor now = reshape(value.value, {-1}), move = zeros(now.shape(), now.dtype());
  for (int64_t at = change.at; const double number : change.numbers) {
    if (!(std::abs(number) <= kLargestNumber))
      fail("expected a number from {:.0f} to {:.0f}", -kLargestNumber, kLargestNumber);
    if (!std::isfinite(now.at({at}))) fail("the mask has put that number there; switch the mask off to change it");
    move.set({at}, number - now.at({at}));
    ++at;
  }
  return reshape(move, value.value.shape());
}

bool hides_any_key(const Value& value) {
  return value.name == "where" && value.module.ends_with("attention") && min(value.value).item() == -INFINITY;
}

}  // namespace

bool is_attention_weights(const Value& value) {
  return value.kind == Value::Kind::operation && value.name == "softmax" && value.value.rank() == 4;
}

double fitting_rate(double loss, double slope, double most) {
  constexpr double kLeast = 1e-8;
  const double rate = std::min(std::abs(loss) / 10 / slope, most);
  if (!(rate > kLeast)) return kLeast;
  const double unit = std::pow(10, std::floor(std::log10(rate)));
  return std::floor(rate / unit) * unit;
}

Forecast WhatIf::make(const Trace& trace, const Change& change) {
  const NoGrad no_grad;
  Forecast forecast{trace.subject(), trace.loss()};
  Subject& subject = forecast.subject;
  switch (change.kind) {
    case Change::Kind::number: {
      const Value& value = value_with_gradient(trace, change.place);
      const Tensor move = move_of(value, change);
      forecast.change = dot_of(value.gradient, move);
      if (value.kind == Value::Kind::parameter) {
        keep({subject.parameters[change.place]});
        subject.parameters[change.place].tensor.assign(value.value + move);
      } else {
        subject.edits.push_back(trace.edit_of(change.place, [move](const Tensor& x) { return x + move; }));
      }
      break;
    }
    case Change::Kind::head: {
      const Value& weights = value_with_gradient(trace, change.place);
      if (!is_attention_weights(weights)) fail("only an attention has heads");
      const int64_t heads = weights.value.shape(1);
      if (change.at < 0 || change.at >= heads) fail("the heads go from 0 to {}", heads - 1);
      const Tensor stays =
          reshape(cast(not_equal(arange(heads), static_cast<double>(change.at)), DType::f32), {heads, 1, 1});
      forecast.change = dot_of(weights.gradient, weights.value * (stays - 1));
      subject.edits.push_back(trace.edit_of(change.place, [stays](const Tensor& x) { return x * stays; }));
      break;
    }
    case Change::Kind::mask:
      // A hidden score has no gradient, so nothing is foretold.
      if (std::ranges::none_of(trace.values(), hides_any_key)) fail("no mask hides anything here");
      subject.edits.push_back(
          {"attention", "logical_and", Edit::kEvery, [](const Tensor& visible) { return equal(visible, visible); }});
      break;
    case Change::Kind::descent: {
      if (change.rate && !(*change.rate > 0 && *change.rate <= 100))
        fail("expected a learning rate above 0 and up to 100");
      double slope = 0;
      for (const NamedTensor& w : subject.parameters)
        slope += w.tensor.grad() ? sum_of_squares(w.tensor.grad()).item() : 0;
      forecast.rate = change.rate.value_or(fitting_rate(trace.loss(), slope, 1));
      forecast.change = -forecast.rate * slope;
      keep(subject.parameters);
      for (const auto& [name, w] : subject.parameters) {
        if (w.grad()) w.assign(w - forecast.rate * w.grad());
      }
    }
  }
  return forecast;
}

void WhatIf::keep(const NamedTensors& parameters) {
  for (const auto& [name, parameter] : parameters) {
    if (!kept_.contains(name)) kept_.emplace(name, std::pair(parameter, clone(parameter.detach())));
  }
}

void WhatIf::undo() {
  for (const auto& [name, both] : std::exchange(kept_, {})) both.first.assign(both.second);
}

}  // namespace heed::explain
