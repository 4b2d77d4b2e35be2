#include <heed/apps/train/detail/memory_limit.h>
#include <heed/autograd/runtime.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace heed::train::detail {

MemoryLimit memory_limit(int64_t ranks) {
  MemoryLimit least{static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)),
                    "the machine has"};
  const auto consider = [&](double bytes, std::string_view source) {
    if (bytes < least.bytes) least = {std::max(bytes, 0.0), source};
  };
  consider(control_group_bytes(), "its container or control group allows");
  if (ranks > 1) least = {least.bytes / ranks, "each of the ranks on this machine has"};
  // These two count addresses, and so the threads' stacks too, and the first also the libraries.
  const double stacks = 8e6 * threads(), libraries = 60e6;
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    consider(static_cast<double>(limit.rlim_cur) - stacks - libraries, "`ulimit -v` leaves");
  if (rlimit limit{}; getrlimit(RLIMIT_DATA, &limit) == 0)
    consider(static_cast<double>(limit.rlim_cur) - stacks, "`ulimit -d` leaves");
  return least;
}

double control_group_bytes(const std::filesystem::path& root) {
  double least = INFINITY;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is "0::/path" in version 2, and "4:memory:/path" in version 1.
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::/");
    if (!is_version_2 && line.find(":memory:/") == std::string::npos) continue;
    std::filesystem::path folder = root / (is_version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (const std::filesystem::path& name : std::filesystem::path(line.substr(line.find('/')))) {
      folder /= name.relative_path();
      std::ifstream file(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
      if (double bytes = 0; file >> bytes) least = std::min(least, bytes);  // or else it says "max"
    }
  }
  return least;
}

}  // namespace heed::train::detail
