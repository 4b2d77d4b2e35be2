#include <heed/apps/mpi/job.h>

#include <cstdlib>

namespace heed::mpi {

// Open MPI and Slurm speak PMIx; MPICH and its relatives speak PMI.
bool is_launched() { return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr; }

}  // namespace heed::mpi
