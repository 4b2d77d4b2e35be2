#include <heed/autograd/kernels/cpu/tuned.h>

namespace heed::kernels {

std::vector<const Kernels*> tuned_kernels() { return {}; }

}  // namespace heed::kernels
