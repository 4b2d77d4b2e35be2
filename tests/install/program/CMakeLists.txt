# A user's project. The tests copy it out of the checkout, with some of heed's examples as its sources.
cmake_minimum_required(VERSION 3.22)
project(program LANGUAGES CXX)
enable_testing()

if(HEED_URL)
  include(FetchContent)
  FetchContent_Declare(heed GIT_REPOSITORY ${HEED_URL} GIT_TAG main)
  FetchContent_MakeAvailable(heed)
else()
  find_package(heed 0.1 REQUIRED)
endif()

foreach(name training_loop stepping)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE heed::heed)
endforeach()
