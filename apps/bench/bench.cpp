#include <heed/apps/bench/bench.h>
#include <heed/apps/train/next_token.h>
#include <heed/apps/train/step.h>
#include <heed/autograd/error.h>

#include <algorithm>
#include <chrono>

namespace heed::bench {
namespace {

constexpr int64_t kWarmUpSteps = 3;
constexpr int64_t kFewestSteps = 5;
constexpr int64_t kTextTokens = 100'000;
constexpr double kRate = 3e-4;

std::vector<int32_t> random_tokens(int64_t vocabulary, RandomKey key) {
  std::vector<int32_t> tokens(kTextTokens);
  for (int64_t i = 0; i < kTextTokens; ++i) tokens[i] = static_cast<int32_t>((key / i).below(vocabulary));
  return tokens;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> kWorkloads = {
      {"gpt-tiny", {.vocabulary = 65, .context = 64, .layers = 4, .heads = 4, .width = 128}, 12},
      {"gpt-baby", {.vocabulary = 65, .context = 256, .layers = 6, .heads = 6, .width = 384, .dropout = 0.2}, 8},
      {"gpt2", {.vocabulary = 50257, .context = 64, .layers = 12, .heads = 12, .width = 768}, 4},
  };
  return kWorkloads;
}

const Workload& find_workload(std::string_view name) {
  for (const Workload& workload : workloads())
    if (workload.name == name) return workload;
  fail("there is no workload called '{}'; workloads() lists them", name);
}

Measurement measure(const Workload& workload, double seconds, uint64_t seed) {
  const nn::Gpt2Config& config = workload.model;
  const train::NextToken objective(
      nn::Gpt2(config, nn::Builder(seed)),
      data::TrainingBatches(random_tokens(config.vocabulary, RandomKey(seed)), {workload.batch, config.context}, seed));
  train::Stepper stepper(objective, {.batch = workload.batch, .seed = seed});

  int64_t step = 0;
  while (step < kWarmUpSteps) stepper.step(step++, kRate);

  std::vector<double> times;
  for (double spent = 0; spent < seconds || std::ssize(times) < kFewestSteps; spent += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    stepper.step(step++, kRate);
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return {.parameters = objective.model().parameter_count(),
          .steps = std::ssize(times),
          .step_seconds = median(times),
          .step_flop = train::flops_per_token(config, config.context) * workload.batch * config.context};
}

}  // namespace heed::bench
