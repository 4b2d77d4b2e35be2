find_package(ICU REQUIRED COMPONENTS uc)
find_library(CSV_LIBRARY csv REQUIRED)  # libcsv has neither a CMake package nor a pkg-config file

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
heed_library(data ${sources})
target_link_libraries(heed_data PUBLIC heed::autograd PRIVATE ICU::uc ${CSV_LIBRARY} nlohmann_json::nlohmann_json)
