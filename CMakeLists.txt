cmake_minimum_required(VERSION 3.20)
project(solink VERSION 0.1.0 LANGUAGES C DESCRIPTION "A fast archiver and ELF linker")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE PROJECT_VERSION="${PROJECT_VERSION}")
add_compile_options(-fno-strict-aliasing -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wundef -Wvla -Wwrite-strings -Wimplicit-fallthrough -Wno-missing-field-initializers)

find_package(Threads REQUIRED)

set(SOLINK_SANITIZER "" CACHE STRING "Instrument the programs for testing: address (with UBSan) or thread")
if(SOLINK_SANITIZER)
  include(tests/sanitizers/sanitizers.cmake)
endif()

# Every shared library costs each run its load time, so all but libc are linked statically.
file(GLOB_RECURSE common_sources CONFIGURE_DEPENDS src/common/*.c)
add_library(common STATIC ${common_sources})
target_include_directories(common PUBLIC include)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/common/hash_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
target_link_libraries(common PUBLIC Threads::Threads -l:libstdc++.a)

# Each program is a library and a main.c, so that unit tests and fuzzers can call its parts.
function(add_program name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/${folder}/main.c)
  add_library(${name}_parts STATIC ${sources})
  target_include_directories(${name}_parts PUBLIC ${folder})
  target_link_libraries(${name}_parts PUBLIC common ${ARGN})
  add_executable(${name} ${folder}/main.c ${sanitizer_options})
  target_link_libraries(${name} PRIVATE ${name}_parts)
endfunction()

add_program(solink src/solink -l:libdeflate.a -l:libz.a -l:libzstd.a -l:libmd.a)
add_program(xar src/ar)
include(cmake/install.cmake)

option(SOLINK_UNIT_TESTS "Build the unit tests, which need cmocka" OFF)
if(SOLINK_UNIT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()

option(SOLINK_BENCHMARK "Build the benchmark's measuring programs" OFF)
if(SOLINK_BENCHMARK)
  add_subdirectory(bench)
endif()

option(SOLINK_FUZZERS "Build the fuzzers in place of the programs; needs clang" OFF)
if(SOLINK_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
