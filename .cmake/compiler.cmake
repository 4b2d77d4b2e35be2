# heed-c++, for `./run FILE.cpp` and `heed exercise`: one script for the build folder, and one to install.
include(GNUInstallDirs)

# `include_root` and `library_folder` are relative to the script, with NAME for each library's.
function(heed_compiler_script out compiler include_root library_folder)
  foreach(name apps data nn optim autograd)
    string(REPLACE NAME ${name} root ${include_root})
    string(REPLACE NAME ${name} folder ${library_folder})
    string(APPEND includes " -I\"$here/${root}\"")
    set(${name} "\"$here/${folder}/libheed_${name}.a\"")
  endforeach()
  if(APPLE)
    set(libraries "${apps} ${data} ${nn} ${optim} ${autograd}")
  else()  # ahead of the program, as in apps/CMakeLists.txt
    set(first_libraries "-Wl,--whole-archive ${data} ${autograd} ${nn} -Wl,--no-whole-archive")
    set(libraries "${apps} ${optim}")
  endif()
  foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
    string(APPEND outside " -isystem \"${prefix}/include\" -L\"${prefix}/lib\" -Wl,-rpath,\"${prefix}/lib\"")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/.cmake/heed-c++.in ${out} @ONLY
                 FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()

heed_compiler_script(heed-c++ ${CMAKE_CXX_COMPILER} include/NAME NAME)
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
heed_compiler_script(package/heed-c++ c++ ${to_headers} ${to_libraries})
