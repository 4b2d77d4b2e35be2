#pragma once

#include <heed/apps/train/data_task.h>

namespace heed::report {

struct RunFacts {
  std::string metrics;  // the text of metrics.jsonl
  train::TaskSummary summary = {};
  int64_t parameters = 0;
  train::Outcome outcome = {};
  train::Findings findings = {};
  int64_t sampled_tokens = 0;  // that each validation during the run read; 0 if it read them all
};

std::string render_page(const RunFacts& run);

// The sections on a classifier's confusions and its scores by class.
std::string render_classes(const train::Findings& findings);
// Those on how far its answers, and the labels that it learned from, can be trusted.
std::string render_trust(const train::Findings& findings);

}  // namespace heed::report
