#pragma once

#include <heed/apps/explain/lab/lab.h>

namespace heed::cli {

struct LabAddresses {
  std::string lasting;
  std::string once;  // leads to the other, one time. It is for a browser's command line, which other users can read
};

// Serves the lab on loopback until the process ends. Port 0 is any free one.
void serve_lab(explain::Lab& lab, int port, const std::function<void(const LabAddresses&)>& on_ready);

}  // namespace heed::cli
