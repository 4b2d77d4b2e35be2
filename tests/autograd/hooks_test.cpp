#include "support/check.h"

using namespace heed;
using namespace heed::test;

using Names = std::vector<std::string>;

TEST_CASE("a forward hook sees each operation while it lives, but none inside itself or a gradient rule") {
  const Tensor x = variable(tensor({0, 1}));
  Names seen;
  {
    const ForwardHook hook([&](const ForwardStep& step) {
      seen.push_back(fmt::format("{} in {}: {}", step.op, step.module, sum(step.value).item()));
      return step.value;
    });
    const InModule module("head");
    sum(square(x + 1)).backward();
  }
  exp(x);
  CHECK(seen == Names{"add in head: 3", "square in head: 5", "sum in head: 5"});
}

TEST_CASE("a forward hook sees operations that record nothing") {
  std::vector<int64_t> ids;
  const ForwardHook hook([&](const ForwardStep& step) {
    ids.push_back(step.id);
    return step.value;
  });
  const Tensor y = exp(variable(scalar(1)));
  const NoGrad no_grad;
  exp(y);
  CHECK(ids == std::vector<int64_t>{id_of(y), -1});
}

TEST_CASE("a forward hook can replace a value") {
  const Tensor x = variable(tensor({1, 2}));
  Tensor replacement = tensor({10, 20});
  const ForwardHook hook([&](const ForwardStep& step) { return step.op == "add" ? replacement : step.value; });
  CHECK(sum(square(x + 1)).item() == 500);
  replacement = tensor({1, 2, 3});
  check_error([&] { x + 1; }, {"add", "[3]", "[2]"});
}

TEST_CASE("a backward hook sees each step while it lives") {
  const Tensor x = variable(scalar(3));
  Names seen;
  {
    const BackwardHook hook(
        [&](const BackwardStep& step) { seen.push_back(fmt::format("{}: {}", step.op, step.gradient.item())); });
    (square(x) * 5).backward();
  }
  square(x).backward();
  CHECK(seen == Names{"multiply: 1", "square: 5"});
}

TEST_CASE("a recording keeps every value and gradient") {
  const Tensor x = variable(tensor({1, 2}));
  const Recording recording;
  const Tensor constant = exp(zeros({2}));
  const Tensor squares = square(x);
  const Tensor loss = sum(squares * constant + squares);

  REQUIRE(recording.entries().size() == 4);
  CHECK(recording.entries().front().step.op == "square");
  CHECK(recording.entries().back().step.op == "sum");
  CHECK(recording.find(id_of(constant)) == nullptr);
  CHECK_FALSE(recording.entries().front().step.gradient);

  loss.backward();
  const Recording::Entry* entry = recording.find(id_of(squares));
  REQUIRE(entry != nullptr);
  CHECK(numbers(entry->value) == Numbers{1, 4});
  CHECK(numbers(entry->step.gradient) == Numbers{2, 2});
  CHECK(numbers(entry->step.inputs.at(0).gradient) == Numbers{4, 8});
  // Adding up the gradient of `squares` has not written over the parts that were recorded.
  CHECK(numbers(recording.entries()[1].step.inputs.at(0).gradient) == Numbers{1, 1});
  CHECK(numbers(recording.entries()[2].step.inputs.at(1).gradient) == Numbers{1, 1});
}

TEST_CASE("the first operation to give a NaN or an infinity is named") {
  const Tensor x = variable(tensor({0, 1}));
  const auto first_in = [&](const std::function<Tensor()>& f) {
    return find_first_non_finite([&] {
      const InModule module("head");
      sum(f()).backward();
    });
  };
  CHECK(first_in([&] { return exp(x); }).empty());
  CHECK(first_in([&] { return exp(log(x - 5)); }) == "the output of log in head");
  CHECK(first_in([&] { return sin(exp(x * 1000)); }) == "the output of exp in head");
  CHECK(first_in([&] { return softmax(masked_fill(x, x > 0, -INFINITY)); }).empty());

  const std::string in_backward = first_in([&] { return sqrt(x * 1); });
  CHECK(in_backward.find("gradient") != std::string::npos);
  CHECK(in_backward.find("sqrt in head") != std::string::npos);
}
