find_package(ICU REQUIRED COMPONENTS uc)
# Only their headers: the hub loads these two when it first needs them.
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)  # libcsv has neither a CMake package nor a pkg-config file

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
heed_library(data ${sources})
target_link_libraries(heed_data PUBLIC heed::autograd PRIVATE ICU::uc ${CSV_LIBRARY} nlohmann_json::nlohmann_json
                                                          ${CMAKE_DL_LIBS})
target_include_directories(heed_data SYSTEM PRIVATE ${CURL_INCLUDE_DIRS} ${OPENSSL_INCLUDE_DIR})
