#pragma once

#include <heed/apps/train/data_task.h>

namespace heed::report::detail {

struct RunFacts {
  std::string metrics;  // the text of metrics.jsonl
  train::TaskSummary summary = {};
  int64_t parameters = 0;
  train::Outcome outcome = {};
  train::Findings findings = {};
};

std::string render_page(const RunFacts& run);

// The sections on a classifier's confusions and its scores by class.
std::string render_classes(const metrics::Classification& result);

}  // namespace heed::report::detail
