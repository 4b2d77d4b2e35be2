// Sums one number too many of a tensor, or a tensor that is gone. AddressSanitizer must stop the kernel, although all
// that it reads is within the allocator's own memory.
#include <heed/autograd/autograd.h>
#include <heed/autograd/detail/tensor_data.h>
#include <heed/autograd/kernels/kernels.h>

int main(int argc, char** argv) {
  constexpr int64_t kSize = 64;  // whole cache lines, so that no padding follows
  const std::string_view fault = argc > 1 ? argv[1] : "";
  const heed::Tensor left = heed::ones({kSize});
  heed::Tensor middle = heed::ones({kSize});
  const heed::Tensor right = heed::ones({kSize});
  const heed::kernels::Pointer start{heed::detail::bytes_of(middle)};
  if (fault == "freed") middle = {};
  const int64_t shift = fault == "after" ? 1 : fault == "before" ? -1 : 0;
  fmt::print("{}\n", heed::kernels::active().sum_of_squares(start + shift, kSize));
}
