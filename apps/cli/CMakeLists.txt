find_package(CLI11 2.1 REQUIRED)
find_package(spdlog 1.10 REQUIRED)
# Debian's cpp-httplib is a library, whose switches only pkg-config knows. Elsewhere it is a header with a CMake package.
find_package(httplib QUIET)
if(NOT TARGET httplib::httplib)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(cpp_httplib REQUIRED IMPORTED_TARGET cpp-httplib>=0.11)
endif()
find_path(EDIT_HEADERS histedit.h REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(heed ${sources})
heed_unite(heed)
target_compile_definitions(heed PRIVATE HEED_VERSION="${PROJECT_VERSION}")
target_compile_options(heed PRIVATE -O0)  # it only parses, calls and prints; optimising that would triple its build time
target_link_libraries(heed PRIVATE heed::heed CLI11::CLI11 spdlog::spdlog ${EDIT_LIBRARY})
target_link_libraries(heed PRIVATE $<TARGET_NAME_IF_EXISTS:PkgConfig::cpp_httplib> $<TARGET_NAME_IF_EXISTS:httplib::httplib>)
set_source_files_properties(lab_server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # its header defines many macros
target_include_directories(heed SYSTEM PRIVATE ${EDIT_HEADERS})

# `heed completion` prints the same scripts that are installed.
foreach(shell bash zsh fish)
  file(READ completion/heed.${shell} ${shell})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS completion/heed.${shell})
endforeach()
configure_file(completion/scripts.inc.in completion_scripts.inc @ONLY)
target_include_directories(heed PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
