#pragma once

#include <heed/apps/train/data_task.h>
#include <heed/autograd/io/json.h>

namespace heed::report {

struct RunFacts {
  std::string metrics;  // the text of metrics.jsonl
  train::TaskSummary summary = {};
  int64_t parameters = 0;
  train::Outcome outcome = {};
  train::Findings findings = {};
  int64_t sampled_tokens = 0;     // that each validation during the run read; 0 if it read them all
  std::vector<Json> frames = {};  // of a time-lapse
};

std::string render_page(const RunFacts& run);

// Parts of a page. A section with no body is left out; its title and its remark are translated.
std::string section(std::string_view title, std::string_view remark, const std::string& body);
std::string given_label(const std::string& label);
std::string wrong_label(const std::string& label);

// The sections on a classifier's confusions and its scores by class.
std::string render_classes(const train::Findings& findings);
// Those on how far its answers, and the labels that it learned from, can be trusted.
std::string render_trust(const train::Findings& findings);

}  // namespace heed::report
