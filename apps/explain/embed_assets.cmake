# Writes OUT: a line {"name", "contents"}, for each file in assets/.
file(GLOB_RECURSE names RELATIVE ${CMAKE_CURRENT_LIST_DIR}/assets ${CMAKE_CURRENT_LIST_DIR}/assets/*)
list(FILTER names INCLUDE REGEX "\\.(css|js|txt)$")
file(WRITE ${OUT} "")
foreach(name IN LISTS names)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/assets/${name} contents)
  file(APPEND ${OUT} "{\"${name}\", R\"heed_asset(${contents})heed_asset\"},\n")
endforeach()
