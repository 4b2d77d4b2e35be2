// Instructions for products that a processor may have beyond one of Highway's instruction sets.
#pragma once

#include <heed/autograd/utility.h>

namespace heed::kernels {

// `dots` multiplies and adds a word of integers in one step. A processor with `amx` has that too.
enum class Extension { none, dots, amx };

bool has_avx_vnni();
bool has_avx512_vnni();
bool has_neon_dots();
bool may_use_amx();  // asks the system for it

// AMX's eight registers are 16 rows of 16 words until the end of the block. Other code may set them up otherwise.
class [[nodiscard]] UseAmx : NoCopy {
 public:
  explicit UseAmx(bool wanted);
  ~UseAmx();

 private:
  bool wanted_;
};

}  // namespace heed::kernels
