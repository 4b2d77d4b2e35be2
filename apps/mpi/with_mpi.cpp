// MPI ends the job by itself if one of its calls fails, so none is checked.
#include <heed/apps/mpi/job.h>
#include <heed/autograd/runtime.h>

#include <mpi.h>

#include <algorithm>
#include <exception>
#include <thread>

namespace heed::mpi {
namespace {

// MPI counts in ints.
template <typename T>
void in_pieces(std::span<T> values, const auto& send) {
  constexpr size_t kMostAtOnce = 1 << 30;
  for (size_t start = 0; start < values.size(); start += kMostAtOnce)
    send(&values[start], static_cast<int>(std::min(kMostAtOnce, values.size() - start)));
}

class Job final : public train::detail::Ranks {
 public:
  Job() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() override {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  int64_t rank() const override { return rank_; }
  int64_t count() const override { return count_; }

  void broadcast(std::span<std::byte> bytes) override {
    in_pieces(bytes, [](std::byte* piece, int size) { MPI_Bcast(piece, size, MPI_BYTE, 0, MPI_COMM_WORLD); });
  }
  void sum(std::span<double> values) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }

  void start_sum(std::span<float> values) override {
    in_pieces(values, [&](float* piece, int size) {
      MPI_Iallreduce(MPI_IN_PLACE, piece, size, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &sums_.emplace_back());
    });
  }
  void poll() override {
    int all_done = 0;
    MPI_Testall(static_cast<int>(sums_.size()), sums_.data(), &all_done, MPI_STATUSES_IGNORE);
  }
  void finish_sums() override {
    MPI_Waitall(static_cast<int>(sums_.size()), sums_.data(), MPI_STATUSES_IGNORE);
    sums_.clear();
  }

 private:
  int rank_ = 0, count_ = 1;
  std::vector<MPI_Request> sums_;
};

int ranks_on_this_machine() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int count = 1;
  MPI_Comm_size(machine, &count);
  MPI_Comm_free(&machine);
  return count;
}

}  // namespace

std::string library_name() {
  std::string name(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(name.data(), &length);
  return name.substr(0, name.find_first_of(std::string_view(",\n\0", 3)));
}

std::unique_ptr<train::detail::Ranks> join_job(bool keep_threads) {
  if (!is_launched()) return std::make_unique<train::detail::Ranks>();
  auto job = std::make_unique<Job>();
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_this_machine();
  if (!keep_threads) set_threads(std::clamp(share, 1, threads()));
  return job;
}

}  // namespace heed::mpi
