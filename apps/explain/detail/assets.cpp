#include <heed/apps/explain/detail/assets.h>
#include <heed/autograd/error.h>

#include <vector>

namespace heed::explain::detail {

std::string_view asset(std::string_view name) {
  struct Asset {
    const char *name, *contents;
  };
  const std::vector<Asset> assets{
#include "assets.inc"
  };
  for (const Asset& candidate : assets) {
    if (candidate.name == name) return candidate.contents;
  }
  fail("there is no asset {}", name);
}

}  // namespace heed::explain::detail
