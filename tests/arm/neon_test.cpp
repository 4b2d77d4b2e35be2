#include <heed/autograd/runtime.h>

#include "support/check.h"

// The table checks whichever sets there are, so it would also pass with the reference alone.
TEST_CASE("the NEON kernels are there, and are the ones in use") {
  std::vector<std::string> expected = {"neon", "reference"};
  if (std::getenv("HEED_EXPECTS_DOTS")) expected.insert(expected.begin(), "neon-dot");
  CHECK(heed::available_kernels() == expected);
  CHECK(heed::kernels_in_use() == expected.front());
}
