find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(cli|examples)/")
heed_library(apps ${sources})
target_link_libraries(heed_apps PUBLIC heed::data heed::nn heed::optim PRIVATE nlohmann_json::nlohmann_json)

add_library(heed_all INTERFACE)
add_library(heed::heed ALIAS heed_all)
target_link_libraries(heed_all INTERFACE heed::apps)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(heed ${sources})
heed_unite(heed)
target_compile_definitions(heed PRIVATE HEED_VERSION="${PROJECT_VERSION}")
target_compile_options(heed PRIVATE -O0)  # it only parses, calls and prints; optimising that would triple its build time
target_link_libraries(heed PRIVATE heed::heed CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)

# GCC 12 sees an overlap that is not there in `"text" + std::string`.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(heed_apps PRIVATE -Wno-restrict)
endif()
