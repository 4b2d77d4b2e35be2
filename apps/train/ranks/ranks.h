// The processes that train one model together. Rank 0 leads: it alone reads the clock, validates, prints and saves.
#pragma once

#include <heed/apps/train/data_task.h>
#include <heed/autograd/io/safetensors.h>

#include <span>

namespace heed::train {

// This class is a process on its own; mpi/with_mpi.cpp derives the one for many. All ranks must make the same calls in
// the same order, poll() aside.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual int64_t rank() const { return 0; }
  virtual int64_t count() const { return 1; }
  virtual int64_t count_on_this_machine() const { return 1; }
  bool leads() const { return rank() == 0; }

  // Every rank gets the leader's.
  virtual void broadcast(std::span<std::byte> /*bytes*/) {}
  void share(double& number) { broadcast(std::as_writable_bytes(std::span(&number, 1))); }
  void share(Safetensors& contents);

  // Every rank gets the sum of all ranks' values, in place and with the same bits.
  virtual void sum(std::span<double> /*values*/) {}
  bool any(bool ours);

  // The same for a contiguous f32 vector, but it goes on during each poll(). Leave that alone until finish_sums().
  virtual void start_sum(const Tensor& /*values*/) {}
  virtual void poll() {}
  virtual void finish_sums() {}
};

Ranks& or_alone(Ranks* ranks);

// What every rank but the leader does while the leader is in make_task() and train(). It writes nothing. The observer
// hears of the start alone, and may stop the run.
void follow(std::string_view kind, const DataFiles& files, const std::filesystem::path& out, Observer& observer,
            Ranks& ranks);

}  // namespace heed::train
