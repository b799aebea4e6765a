# scripts/test-sanitized builds with this. With static runtimes, ASan and UBSan write to the same place.
if(SOLINK_SANITIZER STREQUAL "address")
  set(checks -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-static-libasan -static-libubsan)
else()
  set(checks -fsanitize=${SOLINK_SANITIZER})
  add_link_options(-static-libtsan)
endif()
add_compile_options(${checks})
add_link_options(${checks})
add_compile_definitions(ARENA_USES_MALLOC)

set(sanitizer_options ${CMAKE_CURRENT_LIST_DIR}/options.c)
set_source_files_properties(${sanitizer_options} PROPERTIES
                            COMPILE_DEFINITIONS FINDINGS="${PROJECT_BINARY_DIR}/findings/report")
