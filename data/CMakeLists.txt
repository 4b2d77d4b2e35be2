find_package(ICU 72 REQUIRED COMPONENTS uc i18n)
find_package(LibArchive 3.6 REQUIRED)
find_package(ZLIB REQUIRED)
if(NOT TARGET pugixml::pugixml)
  find_package(pugixml 1.13 REQUIRED)
endif()
# Only their headers: the hub loads these two when it first needs them.
find_package(CURL 7.88 REQUIRED)
find_package(OpenSSL 3.0 REQUIRED)
find_path(HEED_CSV_HEADERS csv.h REQUIRED)
find_library(HEED_CSV_LIBRARY csv REQUIRED)
include(../.cmake/libcsv.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
heed_library(data ${sources})
target_link_libraries(heed_data PUBLIC heed::autograd PRIVATE ICU::uc ICU::i18n heed::libcsv LibArchive::LibArchive
                      ZLIB::ZLIB pugixml::pugixml ${CMAKE_DL_LIBS})
target_include_directories(heed_data SYSTEM PRIVATE ${CURL_INCLUDE_DIRS} ${OPENSSL_INCLUDE_DIR} ${HEED_CSV_HEADERS})
