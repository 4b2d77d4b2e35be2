// What is a gradient?
#include <heed/apps/explain/lessons/catalog.h>
#include <heed/autograd/autograd.h>

namespace heed::explain::lessons {
namespace {

Tensor number(double value) { return variable(scalar(value, DType::f64)); }

// A model of two parameters reads 2, and should give 5.
Tensor loss_at(const Tensor& w, const Tensor& b) { return square(w * 2 + b - 5); }
double loss_at(double w, double b) { return loss_at(number(w), number(b)).item(); }

// The loss before each step.
std::vector<double> losses_in_descent(double rate, int64_t steps) {
  std::vector<double> losses;
  for (Tensor w = number(1), b = number(1); std::ssize(losses) <= steps;) {
    const Tensor loss = loss_at(w, b);
    losses.push_back(loss.item());
    loss.backward();
    w = number(w.item() - rate * w.grad().item());
    b = number(b.item() - rate * b.grad().item());
  }
  return losses;
}

}  // namespace

Result gradient_lesson(uint64_t /*seed*/) {
  constexpr double kNudge = 0.01;
  constexpr int64_t kSteps = 6;
  const Tensor w = number(1), b = number(1), loss = loss_at(w, b);
  loss.backward();
  const double start = loss.item(), dw = w.grad().item();

  Figure nudge{"nudge", Picture::table, Unit::plain, {"w", "b"}, {"before", "after", "slope", "gradient"}};
  const double after_w = loss_at(1 + kNudge, 1), after_b = loss_at(1, 1 + kNudge);
  nudge.add_row(0, {start, after_w, (after_w - start) / kNudge, dw});
  nudge.add_row(1, {start, after_b, (after_b - start) / kNudge, b.grad().item()});

  Figure far{"far", Picture::lines, Unit::plain, {"real", "predicted"}};
  for (int64_t column = 0; column <= 6; ++column) {
    const double move = 0.5 * static_cast<double>(column - 2);
    far.columns.push_back(fmt::format("{}", 1 + move));
    far.add(0, column, loss_at(1 + move, 1));
    far.add(1, column, start + dw * move);
  }

  Figure descent{"descent", Picture::lines, Unit::plain, {"small", "good", "large"}, numbered(0, kSteps)};
  for (size_t row = 0; const double rate : {0.01, 0.05, 0.205}) descent.add_row(row++, losses_in_descent(rate, kSteps));
  return {{nudge, far, descent},
          {claim_same("slope", Unit::plain, {dw}, nudge.cells[0][2], 0.1),
           claim_greater("nearby", Unit::plain, far.cells[0].back(), far.cells[1].back(), 1),
           claim_greater("descends", Unit::plain, {start}, descent.cells[1].back(), 1),
           aside(claim_greater("always", Unit::plain, {start}, descent.cells[2].back(), 1))}};
}

}  // namespace heed::explain::lessons
