// A job is over when its tasks are, not when every thread has come by. So a thread that another program has pushed off
// its core delays nobody unless it is in the middle of a task; at a barrier, all would wait for it.
#include <heed/autograd/io/control_groups.h>
#include <heed/autograd/kernels/threads.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace heed::kernels {
namespace {

using Clock = std::chrono::steady_clock;

#ifdef __SSE2__
void relax() { _mm_pause(); }

// On x86, arithmetic on subnormal numbers can be a hundred times slower, and softmax and Adam produce them.
class FlushSubnormals {
 public:
  FlushSubnormals() { _mm_setcsr(outer_ | 0x8040); }
  ~FlushSubnormals() { _mm_setcsr(outer_); }

 private:
  unsigned outer_ = _mm_getcsr();
};
#else
void relax() {}
struct FlushSubnormals {};
#endif

int usable_processors() {
  int count = static_cast<int>(std::thread::hardware_concurrency());
#ifdef __linux__
  if (cpu_set_t set; sched_getaffinity(0, sizeof set, &set) == 0) count = CPU_COUNT(&set);
  const double quota = heed::detail::control_group_processors() + 0.1;  // rounded down: no thread on a sliver
  if (quota < count) count = static_cast<int>(quota);
#endif
  return std::max(count, 1);
}

#ifdef __linux__
int current_core() { return sched_getcpu(); }

void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
int current_core() { return -1; }
void leave_core(int /*core*/) {}
#endif

// The tasks that are left for one thread. It takes them from the front, and idle threads take them from the back.
class alignas(64) Share {
 public:
  void fill(uint64_t begin, uint64_t end) { range_.store(begin << 32 | end, std::memory_order_release); }

  int64_t take(bool from_front) {  // -1 if none is left
    uint64_t range = range_.load(std::memory_order_relaxed);
    while (true) {
      const auto begin = static_cast<uint32_t>(range >> 32), end = static_cast<uint32_t>(range);
      if (begin == end) return -1;
      const uint64_t rest = from_front ? range + (uint64_t{1} << 32) : range - 1;
      if (range_.compare_exchange_weak(range, rest, std::memory_order_acquire)) return from_front ? begin : end - 1;
    }
  }

 private:
  std::atomic<uint64_t> range_ = 0;
};

// A worker that shares its core with another program would be stopped for milliseconds in the middle of a task, and
// hold up all the others. So it offers the core between jobs, before its turn is over, and the others go on without it.
class Turns {
 public:
  void offer_core(int callers_core) {
    if (Clock::now() - since_ < kTurn) return;
    // The system may leave two threads on one core for seconds, while another is idle.
    if (current_core() == callers_core) leave_core(callers_core);
    std::this_thread::yield();
    since_ = Clock::now();
  }

 private:
  static constexpr auto kTurn = std::chrono::microseconds(700);
  Clock::time_point since_ = Clock::now();
};

struct alignas(64) Expected {
  std::atomic<uintptr_t> first = 0;
  std::atomic<int64_t> size = 0, streams = 0;
} expected;

// One thread's part of what is expected.
class Fetcher {
 public:
  Fetcher(int64_t self, int64_t threads) : self_(self), threads_(threads) {}

  bool fetch() {                                      // a line of each stream, unless there is nothing left
    constexpr int64_t kLine = 64, kMost = 256 << 10;  // half of a small L2 cache
    const uintptr_t first = expected.first;
    if (first != first_) first_ = first, done_ = 0;
    const int64_t size = expected.size, streams = expected.streams;
    if (done_ * streams >= kMost || done_ >= size / threads_) return false;
    for (int64_t s = 0; s < streams; ++s)  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never read
      __builtin_prefetch(reinterpret_cast<const void*>(first + s * size + size / threads_ * self_ + done_), 0, 2);
    done_ += kLine;
    return true;
  }

 private:
  int64_t self_, threads_, done_ = 0;
  uintptr_t first_ = 0;
};

class Pool {
 public:
  explicit Pool(int threads) : shares_(threads) {
    try {
      for (int self = 1; self < threads; ++self) workers_.emplace_back([this, self] { serve(self); });
    } catch (...) {
      stop();
      throw;
    }
  }

  ~Pool() { stop(); }

  void run(int64_t count, Job job) {
    job_ = job;
    callers_core_.store(current_core(), std::memory_order_relaxed);
    unfinished_.store(count, std::memory_order_relaxed);
    const int64_t threads = std::ssize(shares_);
    for (int64_t t = 0; t < threads; ++t)
      shares_[t].fill(divide_up(count * t, threads), divide_up(count * (t + 1), threads));
    announce();
    work(0);
    for (int spins = 0; unfinished_.load(std::memory_order_acquire) != 0; ++spins) {
      spins < kSpinsBeforeYield ? relax() : std::this_thread::yield();
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  static constexpr int kSpinsBeforeYield = 4000, kSpinsPerLook = 64;  // at the clock
  static constexpr auto kAwake = std::chrono::microseconds(500);      // longer than the gaps within a training step

  void stop() {
    stopping_ = true;
    announce();
    for (std::thread& worker : workers_) worker.join();
  }

  void announce() {
    ++jobs_;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }

  void serve(int self) {
    [[maybe_unused]] const FlushSubnormals flush;
    Turns turns;
    Fetcher fetcher(self, std::ssize(shares_));
    for (uint64_t seen = 0; !stopping_; work(self)) {
      turns.offer_core(callers_core_);
      const Clock::time_point bedtime = Clock::now() + kAwake;
      for (int spins = 1; jobs_ == seen && (spins % kSpinsPerLook != 0 || Clock::now() < bedtime); ++spins)
        if (!fetcher.fetch()) relax();
      if (jobs_ == seen) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, [&] { return jobs_ != seen; });
        --sleepers_;
      }
      seen = jobs_;
    }
  }

  // job_ is read only while this thread holds a task, and until then the job cannot end.
  void work(size_t self) {
    int64_t done = 0;
    for (size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(self + i) % shares_.size()];
      for (int64_t task = 0; (task = share.take(i == 0)) >= 0; ++done) {
        try {
          job_.call(job_.body, task);
        } catch (...) {
          const std::lock_guard lock(mutex_);
          failure_ = std::current_exception();
        }
      }
    }
    if (done > 0) unfinished_.fetch_sub(done, std::memory_order_release);
  }

  std::vector<Share> shares_;
  std::vector<std::thread> workers_;
  alignas(64) std::atomic<uint64_t> jobs_ = 0;
  Job job_ = {};
  std::atomic<int> sleepers_ = 0, callers_core_ = -1;
  std::atomic<bool> stopping_ = false;
  alignas(64) std::atomic<int64_t> unfinished_ = 0;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable wake_;
};

struct Threads {
  std::atomic<int> count = usable_processors();
  std::atomic_flag in_use;
  std::unique_ptr<Pool> pool;
};

// Never destroyed, because a program's static objects may still compute.
Threads& shared_threads() {
  static Threads& threads = *new Threads;
  return threads;
}

}  // namespace

int thread_count() { return shared_threads().count; }

int free_threads() { return shared_threads().in_use.test() ? 1 : thread_count(); }

void set_thread_count(int count) {
  Threads& threads = shared_threads();
  while (threads.in_use.test_and_set()) std::this_thread::yield();
  if (threads.count.exchange(count) != count) threads.pool.reset();
  threads.in_use.clear();
}

void expect_reading(const void* first, int64_t size, int64_t streams) {
  expected.size.store(size, std::memory_order_relaxed);
  expected.streams.store(streams, std::memory_order_relaxed);
  expected.first.store(reinterpret_cast<uintptr_t>(first), std::memory_order_release);
}

void run_tasks(int64_t count, Job job) {
  [[maybe_unused]] const FlushSubnormals flush;
  Threads& threads = shared_threads();
  // A job within a task, or from a second thread of the program, runs where it is.
  if (count <= 1 || threads.count == 1 || threads.in_use.test_and_set(std::memory_order_acquire)) {
    for (int64_t task = 0; task < count; ++task) job.call(job.body, task);
    return;
  }
  const auto give_back = [](Threads* taken) { taken->in_use.clear(std::memory_order_release); };
  const std::unique_ptr<Threads, decltype(give_back)> taken(&threads, give_back);
  if (!threads.pool) threads.pool = std::make_unique<Pool>(threads.count);
  threads.pool->run(count, job);
}

}  // namespace heed::kernels
