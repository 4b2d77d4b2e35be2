// Tasks must write to different places, and how work is cut into tasks must not change any sum's order: then results
// have the same bits at any thread count.
#pragma once

#include <algorithm>
#include <cstdint>

namespace heed::kernels {

int thread_count();
int free_threads();  // that a job would get now: within a task, only this one
void set_thread_count(int count);

struct Job {
  const void* body;
  void (*call)(const void* body, int64_t task);
};
void run_tasks(int64_t count, Job job);

// Runs body(0) ... body(count - 1), with subnormal numbers flushed to zero. Each thread starts on a run of neighbouring
// tasks, the same run in each call, so that it finds its rows in its own cache.
template <typename Body>
void parallel_for(int64_t count, const Body& body) {
  run_tasks(count, {&body, [](const void* erased, int64_t task) { (*static_cast<const Body*>(erased))(task); }});
}

// Says that a coming job will read `streams` stretches of `size` bytes side by side, which follow each other from
// `first` on. Until a job comes, each idle thread fetches the start of its part. A wrong guess does no harm.
void expect_reading(const void* first, int64_t size, int64_t streams);

constexpr int64_t divide_up(int64_t size, int64_t unit) { return (size + unit - 1) / unit; }
constexpr int64_t round_up(int64_t size, int64_t unit) { return divide_up(size, unit) * unit; }

// Runs body(begin, end) on [0, size) in pieces of `grain`.
template <typename Body>
void parallel_ranges(int64_t size, int64_t grain, const Body& body) {
  parallel_for(divide_up(size, grain), [&](int64_t task) { body(task * grain, std::min(size, (task + 1) * grain)); });
}

}  // namespace heed::kernels
