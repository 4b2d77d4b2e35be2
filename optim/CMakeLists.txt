file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
heed_library(optim ${sources})
target_link_libraries(heed_optim PUBLIC heed::autograd)
