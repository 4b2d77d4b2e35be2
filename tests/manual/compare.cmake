# Runs PROGRAM, and compares what it prints with expected.txt.
file(REMOVE_RECURSE runs)
execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE printed RESULT_VARIABLE status)
file(READ expected.txt expected)
if(NOT status EQUAL 0 OR NOT printed STREQUAL expected)
  message("The snippets printed:\n${printed}\nThe manual shows:\n${expected}")
  message(FATAL_ERROR "The snippets ended with ${status}; they must end with 0, and print what the manual shows")
endif()
