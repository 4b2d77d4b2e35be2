// This file is always compiled with optimisation and with fused multiply-adds: see apps/CMakeLists.txt.
#include <heed/apps/bench/machine.h>
#include <heed/apps/train/stopwatch.h>
#include <heed/autograd/kernels/allocator.h>
#include <heed/autograd/kernels/cpu/extensions.h>
#include <heed/autograd/kernels/threads.h>

#include <cstring>

namespace heed::bench {
namespace {

constexpr int kTrials = 8;
constexpr int64_t kRounds = 1 << 23;
// Sums that do not wait for each other: more than the latency times the units, and few enough for the registers.
#ifdef __aarch64__
constexpr int kChains = 24;
#else
constexpr int kChains = 14;
#endif

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

// The compiler can neither foresee what is read from here, nor drop what is written.
thread_local volatile float unknown = 0.5;

// Each loop returns how much it has done: flop, or bytes. It is inlined into a function for each instruction set.
template <typename Vector>
[[gnu::always_inline]] inline double multiply_add_loop() {
  const Vector factor = Vector{} + unknown;
  Vector sums[kChains];
#pragma GCC unroll 32
  for (Vector& sum : sums) sum = Vector{} + unknown;
  for (int64_t round = 0; round < kRounds; ++round) {
#pragma GCC unroll 32
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
#pragma GCC unroll 32
  for (const Vector& sum : sums) unknown = sum[0] / 2;
  return 2.0 * kRounds * kChains * sizeof(Vector) / sizeof(float);
}

// Four streams at once: one alone leaves the prefetchers idle.
template <typename Vector>
[[gnu::always_inline]] inline double read_loop(const std::byte* bytes, int64_t size) {
  const auto* vectors = reinterpret_cast<const Vector*>(bytes);
  const int64_t length = size / sizeof(Vector) / 4;
  Vector a = {}, b = {};
  for (int64_t i = 0; i < length; ++i) {
    a += vectors[i] + vectors[length + i];
    b += vectors[2 * length + i] + vectors[3 * length + i];
  }
  for (size_t lane = 0; lane < sizeof(Vector) / sizeof(float); ++lane) unknown = unknown + a[lane] + b[lane];
  return 4.0 * length * sizeof(Vector);
}

struct Loops {
  double (*f32)();
  double (*bf16)();
  double (*i16)();
  double (*read)(const std::byte*, int64_t);
};

double multiply_add_4() { return multiply_add_loop<Floats4>(); }
double read_4(const std::byte* bytes, int64_t size) { return read_loop<Floats4>(bytes, size); }

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] double multiply_add_8() { return multiply_add_loop<Floats8>(); }
[[gnu::target("avx2")]] double read_8(const std::byte* bytes, int64_t size) { return read_loop<Floats8>(bytes, size); }
[[gnu::target("avx512f")]] double multiply_add_16() { return multiply_add_loop<Floats16>(); }

// In these, each lane takes a pair of products.
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a template of assembly take none
#define HEED_PAIRS_LOOP(name, set, Vector, instructions)                                          \
  [[gnu::target(set)]] double name() {                                                            \
    const Vector pairs = Vector{} + unknown;                                                      \
    Vector sums[kChains] = {}, spare = {};                                                        \
    for (int64_t round = 0; round < kRounds; ++round) {                                           \
      _Pragma("GCC unroll 32") for (Vector & sum : sums) asm volatile(instructions : "+v"(sum),   \
                                                                      "=&v"(spare) : "v"(pairs)); \
    }                                                                                             \
    return 4.0 * kRounds * kChains * sizeof(Vector) / sizeof(float);                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
HEED_PAIRS_LOOP(bf16_16, "avx512f", Floats16, "vdpbf16ps %2, %2, %0")
HEED_PAIRS_LOOP(i16_dots_16, "avx512f", Floats16, "vpdpwssd %2, %2, %0")
HEED_PAIRS_LOOP(i16_16, "avx512f", Floats16, "vpmaddwd %2, %2, %1; vpaddd %1, %0, %0")
HEED_PAIRS_LOOP(i16_dots_8, "avx2", Floats8, "%{vex%} vpdpwssd %2, %2, %0")
HEED_PAIRS_LOOP(i16_8, "avx2", Floats8, "vpmaddwd %2, %2, %1; vpaddd %1, %0, %0")
HEED_PAIRS_LOOP(i16_4, "sse2", Floats4, "movaps %2, %1; pmaddwd %2, %1; paddd %1, %0")

double bf16_amx() {
  const kernels::UseAmx amx(true);
  for (int64_t round = 0; round < kRounds / 8; ++round)
    asm volatile(
        "tdpbf16ps %tmm6, %tmm4, %tmm0; tdpbf16ps %tmm7, %tmm4, %tmm1; tdpbf16ps %tmm6, %tmm5, %tmm2; tdpbf16ps %tmm7, "
        "%tmm5, %tmm3");
  return 2.0 * kRounds / 8 * 32 * 32 * 32;
}
#endif

Loops loops_in_use() {
#ifdef __x86_64__
  const std::string set = kernels_in_use();
  if (set == "amx") return {multiply_add_16, bf16_amx, i16_dots_16, read_8};
  if (set == "avx512")
    return {multiply_add_16, has_native_bf16() ? bf16_16 : multiply_add_16,
            kernels::has_avx512_vnni() ? i16_dots_16 : i16_16, read_8};
  if (set.starts_with("avx")) return {multiply_add_8, multiply_add_8, set == "avx2" ? i16_8 : i16_dots_8, read_8};
  return {multiply_add_4, multiply_add_4, i16_4, read_4};
#else
  return {multiply_add_4, multiply_add_4, multiply_add_4, read_4};  // NEON multiplies four of either at a time
#endif
}

// loop(task) runs once for each thread, and all do equally much.
template <typename Loop>
double best_rate(const Loop& loop) {
  double best = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    double done = 0;
    const train::Stopwatch stopwatch;
    kernels::parallel_for(threads(), [&](int64_t task) {
      const double part = loop(task);
      if (task == 0) done = part * threads();
    });
    best = std::max(best, done / stopwatch.seconds());
  }
  return best;
}

}  // namespace

double flop_per_second_limit(Precision precision) {
  const auto loop = precision == Precision::f32    ? loops_in_use().f32
                    : precision == Precision::bf16 ? loops_in_use().bf16
                                                   : loops_in_use().i16;
  return best_rate([loop](int64_t) { return loop(); });
}

double bytes_per_second_limit() {
  constexpr int64_t kBytes = 512 << 20;
  const int64_t part = kernels::round_up(kBytes / threads(), 256);
  std::byte* const bytes = kernels::allocate(part * threads());
  // Pages that were never written would all be one page of zeros.
  kernels::parallel_for(threads(), [&](int64_t task) { std::memset(bytes + task * part, 0, part); });
  const auto loop = loops_in_use().read;
  const double rate = best_rate([&](int64_t task) { return loop(bytes + task * part, part); });
  kernels::release(bytes);
  return rate;
}

}  // namespace heed::bench
