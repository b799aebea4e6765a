# `solink --run` gives this to `cmake -C`. It is read before the compilers are probed, so the probes use xar too.
get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
foreach(user "" C_COMPILER_ CXX_COMPILER_ Fortran_COMPILER_)
  set(CMAKE_${user}AR "${prefix}/bin/xar" CACHE FILEPATH "The archiver")
  set(CMAKE_${user}RANLIB "${prefix}/bin/xranlib" CACHE FILEPATH "The indexer of archives")
endforeach()
set(CMAKE_PROJECT_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/run-project.cmake" CACHE FILEPATH "Read after each project()")
