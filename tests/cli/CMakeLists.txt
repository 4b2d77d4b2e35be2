# The command is tested from outside, with pytest.
find_program(HEED_PYTEST NAMES pytest-3 pytest HINTS /usr/bin)

if(HEED_PYTEST)
  add_test(NAME cli COMMAND ${HEED_PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli PROPERTIES ENVIRONMENT "HEED_BINARY=$<TARGET_FILE:heed>;PYTHONDONTWRITEBYTECODE=1")
else()
  message(WARNING "pytest was not found, so the tests of the command will not run")
  add_test(NAME cli COMMAND pytest)
  set_tests_properties(cli PROPERTIES DISABLED TRUE)
endif()
