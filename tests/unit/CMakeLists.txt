# Each file is one cmocka program, which can call any part of either tool.
find_package(cmocka REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(unit_${name} ${source})
  target_link_libraries(unit_${name} PRIVATE $<TARGET_NAME_IF_EXISTS:solink_parts> $<TARGET_NAME_IF_EXISTS:xar_parts>
                                             common cmocka)
  set_target_properties(unit_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND unit_${name})
endforeach()

# Only compiled, so that the warnings and the linter reach the fuzzers in an ordinary build.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS ../fuzz/*.c)
add_library(fuzzer_parts OBJECT ${fuzzer_sources})
target_link_libraries(fuzzer_parts PRIVATE solink_parts xar_parts)
