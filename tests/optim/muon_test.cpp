#include <heed/optim/optim.h>

#include "support/check.h"

using namespace heed;
using namespace heed::optim;
using namespace heed::test;

namespace {

// The parameters of the fixture, and the gradients that PyTorch was given for them.
struct MuonProblem {
  explicit MuonProblem(DType dtype = DType::f32) {
    for (const std::string name : {"wide", "tall", "square", "table", "bias"})
      parameters.push_back({name, variable(cast(torch["start." + name], dtype))});
  }

  Muon optimizer(const MuonOptions& options = {}) const {
    return {{{parameters, /*weight_decay=*/0.1}}, {parameters.begin(), parameters.begin() + 3}, options};
  }
  void run(Optimizer& muon, int64_t begin, int64_t end) const {
    for (int64_t step = begin; step < end; ++step) {
      for (const auto& [name, weight] : parameters)
        weight.set_grad(cast(select(torch["gradients." + name], 0, step), weight.dtype()));
      muon.step(1.0 / static_cast<double>(step + 1));
    }
  }

  Fixture torch{"muon"};
  NamedTensors parameters;
};

// How far one step of rate 1 moves a matrix of zeros.
Tensor muon_step_for(const Tensor& gradient) {
  const NamedTensors matrix = {{"matrix", variable(zeros(gradient.shape()))}};
  Muon muon({{matrix}}, matrix, {.adam = {.rate = 1}});
  matrix[0].tensor.set_grad(gradient);
  muon.step();
  return matrix[0].tensor.detach();
}

}  // namespace

TEST_CASE("Muon with the published quintics takes PyTorch's steps, and leaves the rest to AdamW") {
  const MuonOptions published{.adam = {.rate = 0.05}, .quintics = std::vector<Quintic>(5, {3.4445, -4.775, 2.0315})};
  for (const DType dtype : {DType::f32, DType::f64}) {
    in_every_way([&] {
      const MuonProblem problem(dtype);
      Muon muon = problem.optimizer(published);
      problem.run(muon, 0, 6);
      for (const auto& [name, weight] : problem.parameters) {
        const Tensor start = problem.torch["start." + name];
        CHECK_MESSAGE(distance(weight - start, problem.torch["end." + name] - start) < 1e-4, name);
      }
    });
  }
}

TEST_CASE("Muon steps about equally far in strong and weak directions, also in bf16") {
  // A reflection is orthogonal, so with its rows scaled, those scales are the singular values.
  const Tensor u = normal({25, 1}, RandomKey(1));
  Numbers diagonal(25 * 25), scales;
  for (int i = 0; i < 25; ++i) {
    diagonal[26 * i] = 1;
    scales.push_back(i == 0 ? 1 : 0.3 * std::pow(0.89, i));
  }
  const Tensor identity = cast(tensor(diagonal, {25, 25}), DType::f32);
  const Tensor reflection = identity - 2 * u * transpose(u) / sum_of_squares(u);
  const Tensor gradient = reflection * cast(tensor(scales, {25, 1}), DType::f32);
  for (const Precision rounding : {Precision::f32, Precision::bf16}) {
    in_every_way([&] {
      const UsePrecision use(rounding);
      for (const double moved : numbers(sum(muon_step_for(gradient) * reflection, 1)))
        CHECK(std::abs(moved + 1) < 0.25);
    });
  }
}

TEST_CASE("Muon gives the same bits on any number of threads") {
  const int count = threads();
  const auto run = [](int thread_count) {
    set_threads(thread_count);
    NamedTensors matrices;
    for (const int64_t rows : {70, 130, 300})
      matrices.push_back({std::to_string(rows), variable(normal({rows, 130}, RandomKey(1)))});
    Muon muon({{matrices, 0.1}}, matrices);
    for (int step = 0; step < 2; ++step) {
      for (const auto& [name, matrix] : matrices) matrix.set_grad(normal(matrix.shape(), RandomKey(2) / step));
      muon.step();
    }
    return std::vector{numbers(matrices[0].tensor), numbers(matrices[1].tensor), numbers(matrices[2].tensor)};
  };
  const auto on_one = run(1);
  for (const int thread_count : {2, 5}) CHECK((run(thread_count) == on_one));
  set_threads(count);
}

TEST_CASE("Muon keeps one moment for a matrix") {
  const NamedTensors state = MuonProblem().optimizer().state();
  CHECK(find_tensor(state, "table.v"));
  CHECK(find_tensor(state, "wide.m"));
  CHECK_FALSE(find_tensor(state, "wide.v"));
}

TEST_CASE("Muon refuses settings and matrices that make no sense") {
  const NamedTensors bias = {{"bias", variable(ones({2}))}}, matrix = {{"matrix", variable(ones({2, 2}))}};
  check_error([&] { Muon({{bias}}, bias); }, {"bias", "matrix", "[2]"});
  check_error([&] { Muon({{bias}}, matrix); }, {"matrix", "groups"});
  check_error([&] { Muon({{matrix}}, matrix, {.momentum = 1}); }, {"momentum"});
  check_error([&] { Muon({{matrix}}, matrix, {.quintics = {}}); }, {"quintic"});
}
