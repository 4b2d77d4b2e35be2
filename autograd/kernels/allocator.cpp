#include <heed/autograd/kernels/allocator.h>
#include <heed/autograd/kernels/threads.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <set>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

#ifdef HEED_SANITIZE
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

namespace heed::kernels {
namespace {

constexpr int64_t kHugePage = 2 << 20;
constexpr int64_t kSegmentSize = 64 << 20;  // pages that are never touched cost nothing

// To AddressSanitizer a segment is one allocation. So all of it is poisoned but the headers and the bytes in use, and a
// margin parts those.
#ifdef HEED_SANITIZE
constexpr int64_t kMargin = 128;
#else
constexpr int64_t kMargin = 0;
#endif

// Stands before its bytes. It also staggers tensors of equal size, which would otherwise share their cache sets.
struct alignas(64) Block {
  int64_t size;   // with this header
  Block* before;  // its neighbours in the segment
  Block* after;
  bool is_free;

  std::byte* bytes() { return reinterpret_cast<std::byte*>(this + 1) + kMargin; }
};

// Best fit, and free neighbours join: so batches of changing shapes reuse the same memory too.
class Segments {
 public:
  std::byte* allocate(int64_t size) {
    const int64_t needed = sizeof(Block) + round_up(size, sizeof(Block)) + 2 * kMargin;
    const std::lock_guard lock(mutex_);
    const auto fit = free_.lower_bound({needed, nullptr});
    Block* block = fit == free_.end() ? new_segment(needed) : free_.extract(fit).value().second;
    if (block->size > needed) split(block, needed);
    block->is_free = false;
    use_.live_bytes += block->size;
    use_.peak_bytes = std::max(use_.peak_bytes, use_.live_bytes);
    ASAN_UNPOISON_MEMORY_REGION(block->bytes(), size);
    return block->bytes();
  }

  void release(Block* block) {
    const std::lock_guard lock(mutex_);
    ASAN_POISON_MEMORY_REGION(block + 1, block->size - sizeof(Block));
    use_.live_bytes -= block->size;
    block->is_free = true;
    if (block->after && block->after->is_free) {
      free_.erase({block->after->size, block->after});
      join_with_next(block);
    }
    if (block->before && block->before->is_free) {
      block = block->before;
      free_.erase({block->size, block});
      join_with_next(block);
    }
    free_.emplace(block->size, block);
  }

  void return_free_memory() {
    const std::lock_guard lock(mutex_);
    return_empty_segments();
    for (const auto& [size, block] : free_)
      discard_pages(reinterpret_cast<std::byte*>(block + 1), size - sizeof(Block));
  }

  MemoryUse use() {
    const std::lock_guard lock(mutex_);
    return use_;
  }

 private:
  // No free block was large enough. If those that are whole segments were kept, a tensor that grows past the size of a
  // segment would leave one behind at each size.
  void return_empty_segments() {
    std::erase_if(free_, [this](const std::pair<int64_t, Block*>& entry) {
      const auto [size, block] = entry;
      if (block->before || block->after) return false;
      use_.reserved_bytes -= size;
      ::operator delete(block, std::align_val_t{kHugePage});
      return true;
    });
  }

  Block* new_segment(int64_t needed) {
    return_empty_segments();
    const int64_t size = std::max(kSegmentSize, round_up(needed, kHugePage));
    void* memory = ::operator new(size, std::align_val_t{kHugePage});
#ifdef MADV_HUGEPAGE
    madvise(memory, size, MADV_HUGEPAGE);
#endif
    use_.reserved_bytes += size;
    ++use_.system_requests;
    auto* block = new (memory) Block{size, nullptr, nullptr, true};
    ASAN_POISON_MEMORY_REGION(block + 1, size - sizeof(Block));
    return block;
  }

  void split(Block* block, int64_t size) {
    std::byte* place = reinterpret_cast<std::byte*>(block) + size;
    ASAN_UNPOISON_MEMORY_REGION(place, sizeof(Block));
    auto* rest = new (place) Block{block->size - size, block, block->after, true};
    if (rest->after) rest->after->before = rest;
    block->size = size;
    block->after = rest;
    free_.emplace(rest->size, rest);
  }

  static void join_with_next(Block* block) {
    const Block* next = block->after;
    block->size += next->size;
    block->after = next->after;
    if (block->after) block->after->before = block;
    ASAN_POISON_MEMORY_REGION(next, sizeof(Block));
  }

  std::mutex mutex_;
  std::set<std::pair<int64_t, Block*>> free_;  // by size
  MemoryUse use_;
};

// Never destroyed, because a program's static tensors may outlive it.
Segments& pool() {
  static Segments& instance = *new Segments;
  return instance;
}

}  // namespace

std::byte* allocate(int64_t size) { return pool().allocate(size); }

void release(std::byte* bytes) noexcept { pool().release(reinterpret_cast<Block*>(bytes - kMargin) - 1); }

MemoryUse memory_use() { return pool().use(); }

void return_free_memory() { pool().return_free_memory(); }

void discard_pages([[maybe_unused]] std::byte* bytes, [[maybe_unused]] int64_t size) noexcept {
#ifdef MADV_DONTNEED
  constexpr int64_t kPage = 64 << 10;  // a multiple of any usual one
  const auto skipped = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(bytes) % kPage);
  if (size - skipped >= kPage) madvise(bytes + skipped, (size - skipped) / kPage * kPage, MADV_DONTNEED);
#endif
}

float* scratch(int64_t floats) {
  thread_local std::unique_ptr<std::byte, decltype(&release)> memory(nullptr, release);
  thread_local int64_t capacity = 0;
  if (floats > capacity || !memory) {
    const int64_t rounded = round_up(floats + 1, 1 << 17);
    memory.reset(allocate(rounded * sizeof(float)));
    capacity = rounded;
  }
  ASAN_POISON_MEMORY_REGION(memory.get(), capacity * sizeof(float));
  ASAN_UNPOISON_MEMORY_REGION(memory.get(), floats * sizeof(float));
  return reinterpret_cast<float*>(memory.get());
}

}  // namespace heed::kernels
