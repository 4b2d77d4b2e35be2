#pragma once

#include <heed/apps/explain/debugger/inspect.h>
#include <heed/apps/explain/what_if.h>
#include <heed/optim/adam.h>

#include <memory>

namespace heed::explain::debugger {

// The updates of a subject, one after another: plain steps of descent, and Adam's.
class Updates {
 public:
  int64_t count() const { return descents_ + count_; }
  std::optional<double> given_rate() const { return given_rate_; }
  void set_rate(double rate) { rate_ = given_rate_ = rate; }

  // Moves all parameters by the gradients of a finished pass, and shows the arithmetic for one weight: the one with
  // the largest gradient among those referred to, or else the same as last time.
  std::string apply(const Screen& screen, const Pass& pass, const std::optional<Reference>& reference);
  // The same by w -= rate * g.
  std::pair<std::string, Forecast> descend(const Screen& screen, const Pass& pass, WhatIf& what_if);

 private:
  void choose_weight(const Pass& pass, const std::optional<Reference>& reference);
  std::string weight_line(const Screen& screen, const Pass& pass) const;

  std::unique_ptr<optim::Adam> adam_;  // made when first needed: its moments are twice the size of the model
  std::optional<double> rate_, given_rate_;
  int64_t descents_ = 0, count_ = 0, place_ = -1;
  Index index_;
};

}  // namespace heed::explain::debugger
