// The processes that mpirun has started, as the ranks of one run.
#pragma once

#include <heed/apps/train/detail/ranks.h>

#include <memory>

namespace heed::mpi {

// What the launcher says in the environment. Starting MPI takes a good part of a second, so it is done only under one.
bool is_launched();

// The library that this heed was built with; empty if there is none.
std::string library_name();

// A process that no launcher has started is a job of one rank. Unless `keep_threads`, the ranks of one machine share
// out its processors. A job that an exception destroys is left unfinished, so that the launcher ends its other ranks.
std::unique_ptr<train::detail::Ranks> join_job(bool keep_threads);

}  // namespace heed::mpi
