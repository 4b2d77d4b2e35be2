#include <heed/optim/optim.h>

#include "support/check.h"

using namespace heed;
using namespace heed::optim;
using namespace heed::test;

namespace {

constexpr AdamOptions kAdam{.rate = 0.05, .beta1 = 0.8, .beta2 = 0.95, .epsilon = 1e-3};
constexpr SgdOptions kMomentum{.rate = 0.1, .momentum = 0.9};
constexpr double kMaxNorm = 5.5;

// The two parameters of the fixture, and the gradients that PyTorch was given for them.
struct Problem {
  explicit Problem(DType dtype = DType::f32)
      : matrix(variable(cast(torch["matrix"], dtype))), vector(variable(cast(torch["vector"], dtype))) {}

  NamedTensors parameters() const { return {{"matrix", matrix}, {"vector", vector}}; }
  ParameterGroups groups() const {
    return {{{{"matrix", matrix}}, /*weight_decay=*/0.1}, {{{"vector", vector}}, 0, /*rate_scale=*/0.5}};
  }

  void set_gradients(int64_t step) const {
    matrix.set_grad(cast(select(torch["matrix_gradients"], 0, step), matrix.dtype()));
    vector.set_grad(step == 2 ? Tensor() : cast(select(torch["vector_gradients"], 0, step), vector.dtype()));
  }
  void run(Optimizer& optimizer, int64_t begin, int64_t end, bool clip = false) const {
    for (int64_t step = begin; step < end; ++step) {
      set_gradients(step);
      optimizer.step(clip ? clip_scale(gradient_norm(parameters()), kMaxNorm) : 1);
    }
  }

  // Compares how far each moved, which is stricter than where it ended.
  void check_against(const std::string& name) const {
    for (const NamedTensor& ours : parameters()) {
      const Tensor start = torch[ours.name], theirs = torch[name + "." + ours.name];
      const double rounding = 0.01 * length(start);
      CHECK_MESSAGE(distance(ours.tensor - start, theirs - start, rounding) < 2e-5, name, ": ", ours.name);
    }
  }

  Fixture torch{"optim"};
  Tensor matrix, vector;
};

template <typename Kind, typename Options>
void check_optimizer(const std::string& name, const Options& options, bool clip = false) {
  for (const DType dtype : {DType::f32, DType::f64}) {
    in_every_way([&] {
      const Problem problem(dtype);
      Kind optimizer(problem.groups(), options);
      problem.run(optimizer, 0, 12, clip);
      problem.check_against(name);
    });
  }
}

template <typename Make>
void check_resuming(const Make& make) {
  const Problem straight, resumed;
  auto whole = make(straight), first_half = make(resumed), second_half = make(resumed);
  straight.run(whole, 0, 12);
  resumed.run(first_half, 0, 6);

  const ScratchFolder folder;
  save_safetensors(folder / "state", {first_half.state()});
  second_half.load_state(load_safetensors(folder / "state").tensors);
  resumed.run(second_half, 6, 12);
  CHECK(numbers(resumed.matrix) == numbers(straight.matrix));
  CHECK(numbers(resumed.vector) == numbers(straight.vector));
}

}  // namespace

TEST_CASE("the optimizers take PyTorch's steps, with groups, decay and clipping") {
  check_optimizer<Sgd>("sgd_momentum", kMomentum);
  check_optimizer<Sgd>("sgd_clipped", kMomentum, /*clip=*/true);
  check_optimizer<Adam>("adam_decay", kAdam);
  check_optimizer<Adam>("adam_clipped", kAdam, /*clip=*/true);
  check_optimizer<AdamW>("adamw", kAdam);
  check_optimizer<AdamW>("adamw_clipped", kAdam, /*clip=*/true);
}

TEST_CASE("the optimizers take PyTorch's steps with their defaults") {
  const Problem by_sgd, by_adam;
  Sgd sgd(by_sgd.parameters());
  Adam adam(by_adam.parameters());
  by_sgd.run(sgd, 0, 12);
  by_adam.run(adam, 0, 12);
  by_sgd.check_against("sgd");
  by_adam.check_against("adam");
}

TEST_CASE("Adam gives the same bits on any number of threads, and the reference's numbers") {
  const std::string kernels = kernels_in_use();
  const int count = threads();
  const auto run = [](const std::string& on, int thread_count) {
    use_kernels(on);
    set_threads(thread_count);
    const Tensor weight = variable(normal({200'003}, RandomKey(1)));
    AdamW optimizer({{{{"weight", weight}}, 0.1}}, kAdam);
    for (int step = 0; step < 3; ++step) {
      weight.set_grad(normal(weight.shape(), RandomKey(2) / step));
      optimizer.step(clip_scale(gradient_norm({{"weight", weight}}), 100));
    }
    return weight;
  };
  const Tensor expected = run("reference", 1);
  for (const std::string& on : available_kernels()) {
    const Tensor on_one = run(on, 1);
    CHECK(distance(on_one, expected) < 1e-6);
    for (const int thread_count : {2, 3, 7}) CHECK(distance(run(on, thread_count), on_one) == 0);
  }
  use_kernels(kernels);
  set_threads(count);
}

TEST_CASE("a parameter that is a transposed view is updated too") {
  in_every_way([] {
    const Tensor weight = variable(transpose(tensor({1, 2, 3, 4}, {2, 2})));
    Adam optimizer(NamedTensors{{"weight", weight}}, {.rate = 0.5});
    weight.set_grad(tensor({1, 1, -1, -1}, {2, 2}));
    optimizer.step();  // Adam's first step is the rate, against the gradient's sign
    CHECK(distance(weight, tensor({0.5, 2.5, 2.5, 4.5}, {2, 2})) < 1e-6);
  });
}

TEST_CASE("clip_gradients gives PyTorch's norms and steps") {
  const Problem problem;
  Sgd optimizer(problem.groups(), kMomentum);
  Numbers norms;
  for (int64_t step = 0; step < 12; ++step) {
    problem.set_gradients(step);
    norms.push_back(clip_gradients(problem.parameters(), kMaxNorm));
    optimizer.step();
  }
  CHECK(*std::min_element(norms.begin(), norms.end()) < kMaxNorm);
  CHECK(*std::max_element(norms.begin(), norms.end()) > kMaxNorm);
  CHECK(distance(tensor(norms), problem.torch["norms"]) < 1e-6);
  problem.check_against("sgd_clipped");
}

TEST_CASE("the gradient norm shows gradients that are not finite") {
  in_every_way([] {
    const Tensor x = variable(zeros({2}));
    const auto norm_of = [&](double a, double b) {
      x.set_grad(tensor({a, b}));
      return gradient_norm({{"x", x}});
    };
    CHECK(gradient_norm({{"x", x}}) == 0);
    CHECK(norm_of(3e18, 4e18) == doctest::Approx(5e18));
    CHECK(norm_of(3e37, 4e37) == doctest::Approx(5e37));  // whose square is no f32
    CHECK(std::isnan(norm_of(1, NAN)));
    CHECK(std::isinf(norm_of(1, INFINITY)));
  });
  CHECK(clip_scale(0, 1) == 1);
}

TEST_CASE("schedules give PyTorch's rates") {
  const Fixture torch("optim");
  const auto check = [&](const std::string& name, const Schedule& schedule) {
    Numbers rates;
    for (int64_t step = 0; step < 20; ++step) rates.push_back(schedule(step));
    CHECK_MESSAGE(distance(tensor(rates), torch["schedule." + name]) < 1e-12, name, ": ", rates);
  };
  check("cosine", {.peak = 0.5, .steps = 20});
  check("warmup", {.peak = 0.5, .steps = 20, .warmup = 4, .decay = Decay::none});
  check("warmup_cosine_floor", {.peak = 0.5, .steps = 20, .warmup = 4, .floor = 0.05});
  check("warmup_hold_linear",
        {.peak = 0.5, .steps = 20, .warmup = 4, .decay = Decay::linear, .decay_start = 12, .floor = 0.05});
}

TEST_CASE("a schedule stays at its floor past the end, and in range when the run is short") {
  CHECK(Schedule{.peak = 1, .steps = 10, .floor = 0.1}(25) == doctest::Approx(0.1));
  for (const Schedule& schedule : {Schedule{.peak = 1, .steps = 1}, Schedule{.peak = 1, .steps = 3, .warmup = 3},
                                   Schedule{.peak = 1, .steps = 3, .warmup = 10}}) {
    for (int64_t step = 0; step < schedule.steps; ++step) CHECK((schedule(step) > 0 && schedule(step) <= 1));
  }
}

TEST_CASE("an optimizer goes on from its saved state with the same bits") {
  check_resuming([](const Problem& problem) { return Sgd(problem.groups(), kMomentum); });
  check_resuming([](const Problem& problem) { return AdamW(problem.groups(), kAdam); });
  check_resuming([](const Problem& problem) { return Muon(problem.groups(), {{"matrix", problem.matrix}}); });
}

TEST_CASE("a state that lacks a tensor, or has it in another shape, is refused by name") {
  const Problem problem;
  AdamW optimizer(problem.groups());
  NamedTensors state = optimizer.state();
  const std::string name = state.back().name;
  state.back().tensor = ones({2, 9});
  check_error([&] { optimizer.load_state(state); }, {name, "[2, 9]"});
  state.pop_back();
  check_error([&] { optimizer.load_state(state); }, {name});
}

TEST_CASE("the rate can change, gradients can be cleared, and only matrices decay") {
  const Tensor matrix = variable(ones({1, 1})), bias = variable(ones({1}));
  Sgd optimizer(decay_matrices({{"matrix", matrix}, {"bias", bias}}, 0.5));
  optimizer.set_rate(0.25);
  (sum(matrix) + sum(bias)).backward();
  optimizer.step();
  CHECK(matrix.item() == 1 - 0.25 * (1 + 0.5));
  CHECK(bias.item() == 1 - 0.25);
  optimizer.zero_grad();
  CHECK_FALSE(matrix.grad());
  CHECK_FALSE(bias.grad());
}

TEST_CASE("an optimizer refuses settings and parameters that make no sense") {
  const NamedTensors parameters = {{"x", variable(ones({1}))}};
  check_error([&] { Sgd(parameters, {.rate = -1}); }, {"rate", "-1"});
  check_error([&] { Adam(parameters, {.beta2 = 1}); }, {"beta"});
  check_error([&] { Sgd(ParameterGroups{{parameters}, {parameters}}); }, {"two parameters named \"x\""});
  check_error([] { Sgd(NamedTensors{{"constant", ones({1})}}); }, {"constant"});
}
