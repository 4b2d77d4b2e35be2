#pragma once

#include <heed/apps/train/findings.h>

namespace heed::cli {

// On standard output, for people.
void print_findings(const train::Findings& findings);

}  // namespace heed::cli
