// report.html: a finished run as one page. It needs no network and no other file.
#pragma once

#include <heed/apps/train/data_task.h>
#include <heed/autograd/io/json.h>

namespace heed::report {

// Writes the page into the run's `folder`, whose metrics.jsonl gives the curves, and returns the page's path. `frames`
// are those of a time-lapse, if one was taken.
std::filesystem::path write_report(const std::filesystem::path& folder, const train::DataTask& task,
                                   const train::Outcome& outcome, const train::Findings& findings,
                                   const std::vector<Json>& frames = {});

// One page that sets the runs in these folders side by side.
inline constexpr size_t kMostCompared = 8;
std::string render_comparison(const std::vector<std::string>& folders);

// Whether a model with labels was at its best at the end, with a validation loss that fell by 5% in the last quarter.
bool was_still_learning(const std::filesystem::path& folder, const train::DataTask& task,
                        const train::Outcome& outcome);
inline constexpr std::string_view kStillLearning =
    "The run ended while its validation loss was still falling; to go on, give --resume with more --epochs";

}  // namespace heed::report
