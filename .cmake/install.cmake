# What `cmake --install` copies. Every path is relative to the prefix, so the installed tree may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS heed_all heed_apps heed_data heed_nn heed_optim heed_autograd EXPORT heed
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# The public headers. All others are internal, wherever they lie.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} autograd/*.h autograd/ops/*.h nn/*.h nn/models/*.h
     optim/*.h data/*.h apps/train/*.h apps/train/metrics/*.h)
list(REMOVE_ITEM headers data/long_job.h data/stored_examples.h apps/train/setting_table.h)
list(APPEND headers
  autograd/io/files.h autograd/io/json.h autograd/io/safetensors.h
  nn/families/config_file.h nn/families/family.h
  nn/generation/decoding.h nn/generation/generation_config.h nn/generation/sampling.h
  apps/export/gguf.h apps/pipeline/pipeline.h apps/train/answers/writing.h apps/report/report.h
  apps/explain/examples.h apps/explain/graphviz.h apps/explain/language.h apps/explain/page.h apps/explain/stepper.h
  apps/explain/subject.h apps/explain/trace.h apps/explain/exercises/exercise.h)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/heed/${folder})
endforeach()

get_directory_property(icu_version DIRECTORY data DEFINITION ICU_VERSION)
string(REGEX MATCH "^[0-9]+" icu_major "${icu_version}")
if(fmt_VERSION)  # a project that builds its own fmt has none
  math(EXPR next_fmt "${fmt_VERSION_MAJOR} + 1")
  set(fmt_range "${fmt_VERSION}...<${next_fmt}")
endif()
configure_file(.cmake/heed-config.cmake.in package/heed-config.cmake @ONLY)
# A later release is accepted: it rarely breaks a documented name, and the changelog then gives the step.
write_basic_package_version_file(package/heed-config-version.cmake COMPATIBILITY AnyNewerVersion)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/heed)
install(EXPORT heed NAMESPACE heed:: FILE heed-targets.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/package/heed-config.cmake ${PROJECT_BINARY_DIR}/package/heed-config-version.cmake
              .cmake/libcsv.cmake DESTINATION ${package_folder})

set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(FILES README.md CHANGELOG.md DESTINATION ${share}/doc/heed)
install(FILES LICENSE DESTINATION ${share}/doc/heed RENAME copyright)
install(DIRECTORY docs DESTINATION ${share}/doc/heed)
install(DIRECTORY apps/examples DESTINATION ${share}/doc/heed/apps FILES_MATCHING PATTERN *.cpp)

if(TARGET heed)
  install(TARGETS heed)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/package/heed-c++ TYPE BIN)
  install(FILES apps/cli/completion/heed.bash DESTINATION ${share}/bash-completion/completions RENAME heed)
  install(FILES apps/cli/completion/heed.fish DESTINATION ${share}/fish/vendor_completions.d)
  foreach(folder site-functions vendor-completions)  # under /usr, Debian's zsh looks only in the second
    install(FILES apps/cli/completion/heed.zsh DESTINATION ${share}/zsh/${folder} RENAME _heed)
  endforeach()
endif()
