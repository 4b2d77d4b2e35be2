cmake_minimum_required(VERSION 3.22)
project(heed VERSION 0.2.0 DESCRIPTION "Trains small Transformers, and shows every number on the way" LANGUAGES CXX)

option(HEED_CLI "Build the command" ${PROJECT_IS_TOP_LEVEL})
option(HEED_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(HEED_INSTALL "Install heed along with the project" ${PROJECT_IS_TOP_LEVEL})

include(.cmake/library.cmake)

add_subdirectory(autograd)
add_subdirectory(nn)
add_subdirectory(optim)
add_subdirectory(data)
add_subdirectory(apps)
heed_optimise_lightly(heed_autograd heed_nn heed_optim heed_apps)

if(HEED_CLI OR HEED_TESTS)
  add_subdirectory(apps/cli)
  add_subdirectory(apps/train/ranks/mpi)
  include(.cmake/compiler.cmake)
endif()

if(HEED_INSTALL)
  include(.cmake/install.cmake)
endif()
if(HEED_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(.cmake/package.cmake)
endif()

if(HEED_TESTS)
  enable_testing()
  add_subdirectory(apps/examples)
  add_subdirectory(tests)
endif()
