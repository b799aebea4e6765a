# find_package(solink) defines these. docs/cmake.md has examples.
#
#   solink_enable()                        xar and solink build this folder's targets, and those of folders added later
#   solink_seal(TARGET EXPORTS FILE)       a static library hides what this version script makes local
#   solink_interface(TARGET [WRITE FILE] [CHECK FILE])
#                                          a shared library writes its interface, or must keep to a recorded one
#
# A target with the property SOLINK_DISABLE keeps its old linker.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(solink_FOUND FALSE)
  set(solink_NOT_FOUND_MESSAGE "solink needs CMake 3.20 or later")
  return()
endif()
cmake_policy(VERSION 3.20...4.0)

# Through a link such as /lib -> usr/lib, three folders up would be another place.
file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" solink_PREFIX)
get_filename_component(solink_PREFIX "${solink_PREFIX}/../../.." ABSOLUTE)
set(solink_PREFIX "${solink_PREFIX}" CACHE INTERNAL "Where xar and solink are installed")

function(_solink_use_archiver)
  set(CMAKE_AR "${solink_PREFIX}/bin/xar" PARENT_SCOPE)
  set(CMAKE_RANLIB "${solink_PREFIX}/bin/xranlib" PARENT_SCOPE)
  # The rules for IPO already hold the path of gcc-ar or llvm-ar. xar indexes LTO objects by itself.
  foreach(language C CXX Fortran)
    set(CMAKE_${language}_COMPILER_AR "${solink_PREFIX}/bin/xar" PARENT_SCOPE)
    set(CMAKE_${language}_COMPILER_RANLIB "${solink_PREFIX}/bin/xranlib" PARENT_SCOPE)
    set(CMAKE_${language}_ARCHIVE_CREATE_IPO "<CMAKE_AR> qc <TARGET> <LINK_FLAGS> <OBJECTS>" PARENT_SCOPE)
    set(CMAKE_${language}_ARCHIVE_APPEND_IPO "<CMAKE_AR> q <TARGET> <LINK_FLAGS> <OBJECTS>" PARENT_SCOPE)
    set(CMAKE_${language}_ARCHIVE_FINISH_IPO "<CMAKE_RANLIB> <TARGET>" PARENT_SCOPE)
  endforeach()
endfunction()

function(_solink_use_linker)
  # Under `solink --run`, plain ld is solink, so the old linker must be named. A target's own -fuse-ld comes later.
  set(old_linker "")
  set(types EXECUTABLE SHARED_LIBRARY MODULE_LIBRARY)
  set(type_flags CMAKE_EXE_LINKER_FLAGS CMAKE_SHARED_LINKER_FLAGS CMAKE_MODULE_LINKER_FLAGS)
  foreach(type flags IN ZIP_LISTS types type_flags)
    if(NOT CMAKE_LINKER_TYPE AND NOT "${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS} ${${flags}}" MATCHES "-fuse-ld=")
      string(APPEND old_linker "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,${type}>:-fuse-ld=bfd>")
    endif()
  endforeach()
  string(REPLACE "," "$<COMMA>" new_linker "-B${solink_PREFIX}/libexec/solink")
  set(option "$<IF:$<BOOL:$<TARGET_PROPERTY:SOLINK_DISABLE>>,${old_linker},${new_linker}>")
  set(option "$<$<LINK_LANGUAGE:C,CXX,Fortran,ASM>:${option}>")

  add_link_options("${option}")
  get_directory_property(earlier_targets BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS earlier_targets)
    get_target_property(type ${target} TYPE)
    if(type IN_LIST types)
      target_link_options(${target} BEFORE PRIVATE "${option}")
    endif()
  endforeach()
endfunction()

macro(solink_enable)
  _solink_use_archiver()
  _solink_use_linker()
endmacro()

function(_solink_require target type command)
  get_target_property(actual_type ${target} TYPE)
  if(NOT actual_type STREQUAL type)
    message(FATAL_ERROR "${command}: ${target} must be a ${type}, and is a ${actual_type}")
  endif()
  if(NOT CMAKE_AR STREQUAL "${solink_PREFIX}/bin/xar")
    message(FATAL_ERROR "${command}: call solink_enable() first")
  endif()
endfunction()

# Ninja ignores the LINK_DEPENDS of a static library, so one of its objects depends on the file.
function(_solink_archive_depends target file)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.(c|cc|cpp|cxx|C|s|S|f|f90|F|F90)$")
  if(NOT sources)
    message(FATAL_ERROR "solink_seal: ${target} needs a source file of its own")
  endif()
  list(GET sources 0 source)
  cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
  set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} APPEND PROPERTY OBJECT_DEPENDS "${file}")
endfunction()

function(solink_seal target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" EXPORTS "")
  if(NOT arg_EXPORTS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: solink_seal(TARGET EXPORTS FILE)")
  endif()
  _solink_require(${target} STATIC_LIBRARY solink_seal)
  cmake_path(ABSOLUTE_PATH arg_EXPORTS)
  set_property(TARGET ${target} APPEND PROPERTY STATIC_LIBRARY_OPTIONS "--exports=${arg_EXPORTS}")
  set_property(TARGET ${target} PROPERTY INTERPROCEDURAL_OPTIMIZATION OFF) # LTO objects cannot be rewritten
  _solink_archive_depends(${target} "${arg_EXPORTS}")
endfunction()

# -Xlinker, unlike -Wl, keeps a path with a comma whole.
function(_solink_pass target word)
  string(REGEX REPLACE "([\"\\\\])" "\\\\\\1" word "${word}")
  target_link_options(${target} PRIVATE "SHELL:-Xlinker \"${word}\"")
endfunction()

function(solink_interface target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "WRITE;CHECK" "")
  if(NOT (arg_WRITE OR arg_CHECK) OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: solink_interface(TARGET [WRITE FILE] [CHECK FILE])")
  endif()
  _solink_require(${target} SHARED_LIBRARY solink_interface)
  if(arg_CHECK)
    cmake_path(ABSOLUTE_PATH arg_CHECK)
    _solink_pass(${target} "--check-interface=${arg_CHECK}")
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${arg_CHECK}")
  endif()
  if(arg_WRITE)
    cmake_path(ABSOLUTE_PATH arg_WRITE BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    _solink_pass(${target} "--interface=${arg_WRITE}")
    # Users with LINK_DEPENDS_NO_SHARED are then linked again only when the interface changes.
    add_custom_command(TARGET ${target} POST_BUILD COMMAND ${CMAKE_COMMAND} -E true BYPRODUCTS "${arg_WRITE}")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_DEPENDS "${arg_WRITE}")
  endif()
endfunction()
