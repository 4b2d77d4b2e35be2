#include <heed/apps/bench/bench.h>
#include <heed/apps/bench/machine.h>
#include <heed/apps/cli/command.h>
#include <heed/apps/cli/output.h>
#include <heed/autograd/runtime.h>

namespace heed::cli {
namespace {

class Bench final : public Command {
  Usage usage() override {
    std::vector<std::string> names;
    for (const bench::Workload& workload : bench::workloads()) names.push_back(workload.name);
    return {.name = "bench",
            .summary = "Time a training step on random tokens",
            .flags = {{"WORKLOAD", &workload_, "The model and its batch", one_of(names)},
                      {"--seconds", &seconds_, "How long to time for, after the warm-up", at_least(0)}},
            .examples = {"bench", "bench gpt-baby --threads 1 --seconds 20"}};
  }

  void run(const CommonFlags& common) override {
    const bench::Measurement measured = bench::measure(bench::find_workload(workload_), seconds_, common.seed);
    const double step_ms = measured.step_seconds * 1e3;
    const double gflops = measured.step_flop / measured.step_seconds / 1e9;
    const int64_t peak_mb = bench::peak_resident_bytes() >> 20;
    if (common.json) {
      return print_json({{"workload", workload_},
                         {"parameters", measured.parameters},
                         {"step_ms", step_ms},
                         {"gflops", gflops},
                         {"peak_mb", peak_mb},
                         {"steps", measured.steps},
                         {"processor", bench::processor_name()},
                         {"kernels", kernels_in_use()},
                         {"threads", threads()},
                         {"precision", precision_name()}});
    }
    print_line("{}: {:.1f} ms a step, {:.0f} GFLOP/s, {} MB at the peak", workload_, step_ms, gflops, peak_mb);
    print_line("{} parameters; the median of {} steps; {}, {} kernels, {}, threads: {}",
               with_commas(measured.parameters), measured.steps, bench::processor_name(), kernels_in_use(),
               precision_name(), threads());
  }

  std::string workload_ = bench::workloads().front().name;
  double seconds_ = 6;
};

const Registered<Bench> kBench;

}  // namespace
}  // namespace heed::cli
