find_package(ICU REQUIRED COMPONENTS uc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
heed_library(data ${sources})
target_link_libraries(heed_data PUBLIC heed::autograd PRIVATE ICU::uc nlohmann_json::nlohmann_json)
