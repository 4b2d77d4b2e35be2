#include <heed/apps/train/detail/memory_limit.h>

#include "apps/train/support.h"

#include <cmath>

namespace heed::train::testing {
namespace {

TEST_CASE("the memory of a control group is the lowest limit on its path, in either version") {
  const ScratchFolder root;
  const auto write = [&](const std::string& name, std::string_view contents) {
    fs::create_directories((root / name).parent_path());
    root.write(name, contents);
  };
  CHECK(std::isinf(detail::control_group_bytes(root.path())));

  write("proc/self/cgroup", "0::/users/run\n");
  write("sys/fs/cgroup/users/run/memory.max", "max\n");
  write("sys/fs/cgroup/users/other/memory.max", "100\n");
  CHECK(std::isinf(detail::control_group_bytes(root.path())));
  write("sys/fs/cgroup/users/memory.max", "5000\n");
  CHECK(detail::control_group_bytes(root.path()) == 5000);
  write("sys/fs/cgroup/memory.max", "4000\n");
  CHECK(detail::control_group_bytes(root.path()) == 4000);

  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "3000\n");
  CHECK(detail::control_group_bytes(root.path()) == 3000);
}

}  // namespace
}  // namespace heed::train::testing
