#include <heed/apps/cli/command.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/gradcheck/report.h>
#include <heed/autograd/print.h>

#include <algorithm>

namespace heed::cli {
namespace {

using gradcheck::GradientReport;

void print_row(const GradientReport& row, size_t width) {
  print_line("{:<{}}  {:>8}  {:>8.1e}  {}", row.name, width, with_commas(row.elements), row.worst.error,
             row.worst.passed ? "ok" : "FAILED");
  if (row.worst.passed) return;
  print_line("  {} at {}: backward gives {:.9g}, finite differences give {:.9g}", row.worst.name,
             to_string(row.worst.index), row.worst.analytic, row.worst.numeric);
}

class Gradcheck final : public Command {
  Usage usage() override {
    return {.name = "gradcheck",
            .summary = "Compare every gradient with finite differences",
            .flags = {{"MODEL", &model_,
                       "A model's folder or name. Without one, every operation and small models are checked"},
                      {"--elements N", &elements_,
                       "How many elements of each tensor to check (default: all of an "
                       "operation's inputs, and up to 8 of a model's parameter, leaving out a large model's layers "
                       "after the first)",
                       at_least(1)},
                      {"--tolerance", &tolerance_, "The largest error that passes, relative to the gradient",
                       between(1e-15, 1)}},
            .examples = {"gradcheck", "gradcheck runs/stories"}};
  }

  void run(const CommonFlags& common) override {
    const GradientCheckOptions options{.tolerance = tolerance_, .elements = elements_.value_or(0), .seed = common.seed};
    const std::vector<GradientReport> rows =
        model_ ? gradcheck::check_model(model_files(*model_).load({.dtype = DType::f64}), options)
               : gradcheck::check_operations(options);
    common.json ? print_as_json(rows) : print_as_table(rows);
    const auto failures = std::count_if(rows.begin(), rows.end(), [](const auto& row) { return !row.worst.passed; });
    if (failures > 0) fail("{} of {} gradients differ from finite differences", failures, rows.size());
    if (!common.json) print_line("\nAll {} agree with (f(x + h) - f(x - h)) / 2h to {:g}.", rows.size(), tolerance_);
  }

  void print_as_table(const std::vector<GradientReport>& rows) const {
    size_t width = 0;
    for (const GradientReport& row : rows) width = std::max(width, row.name.size());
    print_line("{:<{}}  {:>8}  {:>8}", model_ ? "parameter" : "operation", width, "elements", "error");
    for (const GradientReport& row : rows) print_row(row, width);
  }

  static void print_as_json(const std::vector<GradientReport>& rows) {
    for (const GradientReport& row : rows) {
      print_json(
          {{"name", row.name}, {"passed", row.worst.passed}, {"elements", row.elements}, {"error", row.worst.error}});
    }
  }

  std::optional<std::string> model_;
  std::optional<int64_t> elements_;
  double tolerance_ = GradientCheckOptions().tolerance;
};
const Registered<Gradcheck> kGradcheck;

}  // namespace
}  // namespace heed::cli
