#include <heed/apps/bench/bench.h>
#include <heed/apps/bench/machine.h>
#include <heed/apps/cli/command.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/train/ranks/mpi/job.h>
#include <heed/autograd/runtime.h>

namespace heed::cli {
namespace {

constexpr std::string_view kLimits = "limits";

std::string bench_setting() {
  return fmt::format("{}, {} kernels, {}, threads: {}", bench::processor_name(), kernels_in_use(), precision_name(),
                     threads());
}

void print_with_setting(std::vector<JsonField> fields) {
  fields.insert(fields.end(), {{"processor", bench::processor_name()},
                               {"kernels", kernels_in_use()},
                               {"threads", threads()},
                               {"precision", precision_name()}});
  print_json(fields);
}

void print_limits(bool as_json) {
  const double f32 = bench::flop_per_second_limit(Precision::f32) / 1e9;
  const double bf16 = has_native_bf16() ? bench::flop_per_second_limit(Precision::bf16) / 1e9 : f32;
  const double i16 = bench::flop_per_second_limit(Precision::i16) / 1e9;
  const double read = bench::bytes_per_second_limit() / 1e9;
  if (as_json)
    return print_with_setting({{"f32_gflops", f32}, {"bf16_gflops", bf16}, {"i16_gflops", i16}, {"read_gb_s", read}});
  print_line("{:.0f} GFLOP/s in f32, {:.0f} in i16, {}; memory is read at {:.1f} GB/s", f32, i16,
             has_native_bf16() ? fmt::format("{:.0f} in bf16", bf16) : "and no bf16 in hardware", read);
  print_line("{}", bench_setting());
}

Json costs_as_json(const std::vector<bench::Cost>& costs, double step_seconds) {
  std::vector<Json> rows;
  rows.reserve(costs.size());
  for (const bench::Cost& cost : costs) {
    rows.push_back(Json::object({{"name", cost.name},
                                 {"ms", cost.seconds * 1e3},
                                 {"share", cost.seconds / step_seconds},
                                 {"calls", cost.calls},
                                 {"gflops", cost.flop / cost.seconds / 1e9}}));
  }
  return Json::array(rows);
}

Json profile_as_json(const bench::Breakdown& breakdown) {
  return Json::object({{"step_ms", breakdown.step_seconds * 1e3},
                       {"outside_ms", breakdown.outside_seconds * 1e3},
                       {"kernels", costs_as_json(breakdown.kernels, breakdown.step_seconds)},
                       {"products", costs_as_json(breakdown.products, breakdown.step_seconds)},
                       {"modules", costs_as_json(breakdown.modules, breakdown.step_seconds)}});
}

void print_costs(std::string_view heading, const std::vector<bench::Cost>& costs, double step_seconds) {
  print_line("\n{:>9} {:>6} {:>6} {:>8}  {}", "ms", "share", "calls", "GFLOP/s", heading);
  for (const bench::Cost& cost : costs) {
    const auto figure = [](double value) { return value > 0 ? fmt::format("{:.0f}", value) : ""; };
    print_line("{:9.3f} {:5.1f}% {:>6} {:>8}  {}", cost.seconds * 1e3, 100 * cost.seconds / step_seconds,
               figure(cost.calls), figure(cost.seconds > 0 ? cost.flop / cost.seconds / 1e9 : 0), cost.name);
  }
}

void print_profile(bench::Breakdown breakdown) {
  print_line("\nThe mean step takes {:.3f} ms:", breakdown.step_seconds * 1e3);
  breakdown.kernels.push_back({"outside the kernels", breakdown.outside_seconds});
  print_costs("Kernel", breakdown.kernels, breakdown.step_seconds);
  print_costs("Product: rows x columns x depth", breakdown.products, breakdown.step_seconds);
  print_costs("Module", breakdown.modules, breakdown.step_seconds);
}

class Bench final : public Command {
  Usage usage() override {
    auto names = transformed(bench::workloads(), &bench::Workload::name);
    names.emplace_back(kLimits);
    return {.name = "bench",
            .summary = "Time a training step or generation, on random tokens",
            .flags = {{"WORKLOAD", &name_, "The model and its batch, or the machine's own limits", one_of(names)},
                      {"--seconds", &timing_.seconds, "How long to time for, after the warm-up", at_least(0)},
                      {"--profile", &timing_.profile, "Show where the time goes, by kernel and by module"},
                      {"--from MODEL", &from_, "For a workload of SmolLM2-135M: real weights, in place of random ones"},
                      {"--batch", &batch_, "Sequences in a step. Default: the workload's", between(1, 1 << 20)},
                      {"--context", &length_, "Tokens in each. Default: the workload's", between(1, 1 << 20)}},
            .examples = {"bench", "bench gpt-baby --threads 1 --seconds 20", "bench gpt2 --profile", "bench limits"}};
  }

  void run(const CommonFlags& common) override {
    if (name_ == kLimits) {
      if (timing_.profile || batch_ || length_ || from_)
        throw UsageError("--profile, --from, --batch and --context are for a workload, and `limits` runs no model");
      return print_limits(common.json);
    }
    bench::Workload workload = bench::find_workload(name_);
    workload.batch = batch_.value_or(workload.batch);
    workload.length = length_.value_or(workload.length);
    timing_.seed = common.seed;
    if (from_) timing_.from = model_folder(*from_);
    const auto ranks = mpi::join_job(common.threads_given);
    if (ranks->count() > 1 && !workload.trains())
      throw UsageError("ranks share a training step, and generation is none; run it without mpirun");
    timing_.ranks = ranks.get();
    const bench::Measurement measured = bench::measure(workload, timing_);
    if (!ranks->leads()) return;

    const double step_ms = measured.step_seconds * 1e3;
    const double gflops = measured.step_flop / measured.step_seconds / 1e9;
    const double tokens_a_second = workload.batch * workload.length / measured.step_seconds;
    const int64_t peak_mb = bench::peak_resident_bytes() >> 20;
    if (common.json) {
      std::vector<JsonField> fields{{"workload", name_},           {"parameters", measured.parameters},
                                    {"batch", workload.batch},     {"context", workload.length},
                                    {"step_ms", step_ms},          {"gflops", gflops},
                                    {"tokens_s", tokens_a_second}, {"peak_mb", peak_mb},
                                    {"steps", measured.steps},     {"ranks", ranks->count()}};
      if (timing_.profile) fields.push_back({"profile", profile_as_json(bench::break_down(measured))});
      return print_with_setting(fields);
    }
    print_line("{}: {:.1f} ms a step, {:.0f} GFLOP/s, {} tokens/s, {} MB at the peak", name_, step_ms, gflops,
               with_commas(static_cast<int64_t>(tokens_a_second)), peak_mb);
    print_line("{} parameters; the median of {} steps; {}{}", with_commas(measured.parameters), measured.steps,
               bench_setting(), ranks->count() > 1 ? fmt::format(" in each of {} ranks", ranks->count()) : "");
    if (timing_.profile) print_profile(bench::break_down(measured));
  }

  std::string name_ = bench::workloads().front().name;
  bench::Timing timing_;
  std::optional<std::string> from_;
  std::optional<int64_t> batch_, length_;
};

const Registered<Bench> kBench;

}  // namespace
}  // namespace heed::cli
