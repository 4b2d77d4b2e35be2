# The command is tested from outside, with pytest.
find_program(HEED_PYTEST NAMES pytest-3 pytest HINTS /usr/bin)

if(HEED_PYTEST)
  add_test(NAME cli COMMAND ${HEED_PYTEST} -q -rfEs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli PROPERTIES ENVIRONMENT "HEED_BINARY=$<TARGET_FILE:heed>;PYTHONDONTWRITEBYTECODE=1")
else()
  add_test(NAME cli COMMAND ${CMAKE_COMMAND} -E echo "pytest was not found; `./run test` installs it")
  set_tests_properties(cli PROPERTIES FAIL_REGULAR_EXPRESSION "not found")
endif()
