# Each example is a test too, which passes if the program prints what it should.
function(heed_example name expected)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE heed::heed)
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected})
endfunction()

heed_example(gradient "da = -24, db = 16, dc = 8")
heed_example(training_loop "Once upon a time")
heed_example(masked_words "MASK.: arrow.*MASK.: (banana|peach)")
heed_example(translation "con mèo đen của tôi ở đâu")
heed_example(stepping "no gradient.*backward -1.1549, finite difference -1.1549")
