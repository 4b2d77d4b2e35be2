#include <heed/autograd/runtime.h>

#include "support/check.h"

// The table checks whichever sets there are, so it would also pass with the reference alone.
TEST_CASE("the NEON kernels are there, and are the ones in use") {
  CHECK(heed::available_kernels() == std::vector<std::string>{"neon", "reference"});
  CHECK(heed::kernels_in_use() == "neon");
}
