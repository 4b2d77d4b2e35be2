find_package(ICU 72 REQUIRED COMPONENTS uc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(cli|examples|explain/assets|train/ranks/mpi)/")

# The pages' scripts and styles, and the texts in each language, are built into the library.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS explain/assets/*)
set(quoted autograd/ops/arithmetic.cpp nn/attention.cpp nn/decoder_layer.cpp nn/feed_forward.cpp nn/positions.cpp
           nn/residual.cpp nn/transformer_layer.cpp nn/models/bert.cpp nn/models/gpt2.cpp)
list(TRANSFORM quoted PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE quoted_files)
add_custom_command(
  OUTPUT assets.inc
  COMMAND ${CMAKE_COMMAND} -DOUT=assets.inc "-DSOURCES=${quoted}" -P ${CMAKE_CURRENT_SOURCE_DIR}/explain/embed_assets.cmake
  DEPENDS ${assets} ${quoted_files} explain/embed_assets.cmake
  VERBATIM)
add_custom_target(heed_assets DEPENDS assets.inc)
set_source_files_properties(
  explain/detail/assets.cpp PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/assets.inc INCLUDE_DIRECTORIES
                                       ${CMAKE_CURRENT_BINARY_DIR} COMPILE_OPTIONS -Wno-overlength-strings)

set(training ${sources})
list(FILTER training INCLUDE REGEX "^train/")
list(FILTER sources EXCLUDE REGEX "^train/")

# These only call the engine and write text. Unoptimised, they build in half the time.
add_library(heed_tools OBJECT ${sources})
heed_unite(heed_tools)
add_dependencies(heed_tools heed_assets)
target_compile_options(heed_tools PRIVATE -O0)
# These loops measure the machine, so they must be as fast as it is.
set_source_files_properties(bench/limits.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
set_source_files_properties(export/gguf_file.cpp PROPERTIES COMPILE_OPTIONS -O2)  # it rounds every weight
set_source_files_properties(train/linear/sparse_matrix.cpp PROPERTIES COMPILE_OPTIONS -O3)  # to vectorise its product
target_include_directories(heed_tools PRIVATE ${PROJECT_BINARY_DIR}/include/apps)
target_link_libraries(heed_tools PRIVATE heed::data heed::nn heed::optim ICU::uc)

heed_library(apps ${training} $<TARGET_OBJECTS:heed_tools>)
target_link_libraries(heed_apps PUBLIC heed::data heed::nn heed::optim PRIVATE ICU::uc)

add_library(heed_all INTERFACE)
add_library(heed::heed ALIAS heed_all)
set_target_properties(heed_all PROPERTIES EXPORT_NAME heed)
target_link_libraries(heed_all INTERFACE heed::apps)
# Of an inline function's copies the linker keeps the first, and the tokenizers and the engine must not get unoptimised
# ones, from the tools above or from a program. A link option puts their libraries ahead of both.
if(NOT APPLE)
  target_link_options(heed_all INTERFACE
    "LINKER:--whole-archive,$<TARGET_FILE:heed::data>,$<TARGET_FILE:heed::autograd>,$<TARGET_FILE:heed::nn>,--no-whole-archive")
endif()

# GCC 12 sees an overlap that is not there in `"text" + std::string`.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(heed_apps PRIVATE -Wno-restrict)
endif()
