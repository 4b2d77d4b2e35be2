# The snippets of the library's manual are one program, which must print what the manual shows.
set(manual ${PROJECT_SOURCE_DIR}/docs/library.md)
add_custom_command(
  OUTPUT snippets.cpp expected.txt
  COMMAND ${CMAKE_COMMAND} -DMANUAL=${manual} -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
  DEPENDS ${manual} extract.cmake)
add_executable(manual_snippets snippets.cpp)
set_target_properties(manual_snippets PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # the linter runs before its source is made
target_compile_options(manual_snippets PRIVATE -O0)
target_link_libraries(manual_snippets PRIVATE heed::heed)
add_test(NAME manual COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:manual_snippets> -P
                             ${CMAKE_CURRENT_SOURCE_DIR}/compare.cmake)
