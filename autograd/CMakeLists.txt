find_package(hwy REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
heed_library(autograd ${sources})
target_link_libraries(heed_autograd PUBLIC fmt::fmt PRIVATE hwy::hwy nlohmann_json::nlohmann_json Threads::Threads)
