// The gradient of a small expression, one use of the chain rule at a time.
#include <heed/autograd/autograd.h>

using namespace heed;

int main() {
  const Tensor a = variable(scalar(2));
  const Tensor b = variable(scalar(-3));
  const Tensor c = variable(scalar(10));

  const Tensor sum = a * b + c;
  const Tensor loss = sum * sum;
  fmt::print("loss = (a * b + c)^2 = {}\n\n", loss.item());

  // loss.backward() would take all these steps at once.
  for (const BackwardStep& step : backward_steps(loss))
    fmt::print("{:<10} receives {:<4} {}\n", step.op, step.gradient.item(), step.gradient_rule);

  // By hand: 2 (a * b + c) = 8, times b for a, times a for b, and times 1 for c.
  fmt::print("\nda = {}, db = {}, dc = {}\n", a.grad().item(), b.grad().item(), c.grad().item());
}
