# Gives the target heed::libcsv, if it is found: libcsv has neither a CMake package nor a pkg-config file.
find_library(HEED_CSV_LIBRARY csv)
if(HEED_CSV_LIBRARY AND NOT TARGET heed::libcsv)
  add_library(heed::libcsv UNKNOWN IMPORTED)
  set_target_properties(heed::libcsv PROPERTIES IMPORTED_LOCATION "${HEED_CSV_LIBRARY}")
endif()
