#include <heed/autograd/kernels/cpu/extensions.h>

#include <cstdint>

#ifdef __x86_64__
#include <cpuid.h>
#endif
#ifdef __linux__
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace heed::kernels {
namespace {

struct FeatureBits {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// CPUID's leaf 7. All zeros on other processors.
FeatureBits feature_bits([[maybe_unused]] unsigned page) {
  FeatureBits bits;
#ifdef __x86_64__
  __get_cpuid_count(7, page, &bits.eax, &bits.ebx, &bits.ecx, &bits.edx);
#endif
  return bits;
}

}  // namespace

bool has_avx_vnni() { return (feature_bits(1).eax & 1U << 4) != 0; }

bool has_avx512_vnni() { return (feature_bits(0).ecx & 1U << 11) != 0; }

bool has_neon_dots() {
#if defined(__ARM_FEATURE_DOTPROD)
  return true;
#elif defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

bool may_use_amx() {
#if defined(__x86_64__) && defined(__linux__)
  constexpr unsigned kBf16TileAndInt8 = 1U << 22 | 1U << 24 | 1U << 25;
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  return (feature_bits(0).edx & kBf16TileAndInt8) == kBf16TileAndInt8 &&
         syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
#else
  return false;
#endif
}

UseAmx::UseAmx(bool wanted) : wanted_(wanted) {
#ifdef __x86_64__
  struct alignas(64) Layout {
    uint8_t palette = 1, reserved[15] = {};
    uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
    uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
  };
  static constexpr Layout kLayout;
  if (wanted) asm volatile("ldtilecfg %0" : : "m"(kLayout));
#endif
}

UseAmx::~UseAmx() {
  if (!wanted_) return;
#ifdef __x86_64__
  asm volatile("tilerelease");
#endif
}

}  // namespace heed::kernels
