// What `step`, `explain` and `learn` have in common.
#pragma once

#include <heed/apps/cli/command.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/explain/examples.h>
#include <heed/apps/explain/trace.h>

namespace heed::cli {

inline Flag target_flag(std::optional<std::string>& target) {
  return {"--target TEXT", &target,
          "The masked words, the target, the labels or the score. Default: the model's own prediction"};
}

std::string model_or_example_help();
// For a MODEL with no TEXT. Fails unless it names an example.
std::string chosen_example(const std::string& name, const std::optional<std::string>& target);

// Of the arguments MODEL, TEXT and --target as they were typed.
explain::Subject open_subject(const std::string& model, const explain::SubjectText& example);

// Where the page of --out goes. Call it before the work: it fails if no file can be written there, or if
// the page would replace anything but an earlier one.
std::filesystem::path page_file(const std::string& out);

// `loss`, and `parameters`: the norm of each gradient, by the checkpoint's tensor name.
std::vector<JsonField> gradient_summary(const explain::Trace& trace);

}  // namespace heed::cli
