# Build with: cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(shapes VERSION 1.0.0 LANGUAGES C)

find_package(solink REQUIRED)
solink_enable()

set(src ${PROJECT_SOURCE_DIR}/../src)

add_library(square STATIC ${src}/square.c)
set_target_properties(square PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(shapes SHARED ${src}/shapes.c)
target_link_libraries(shapes PRIVATE square)
target_link_options(shapes PRIVATE LINKER:--version-script=${src}/shapes.map)
set_target_properties(shapes PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS ${src}/shapes.map)
solink_interface(shapes WRITE libshapes.interface)

# The program depends on the library's interface, so a change inside the library does not link it again.
add_executable(area ${src}/area.c)
target_link_libraries(area PRIVATE shapes)
set_target_properties(area PROPERTIES LINK_DEPENDS_NO_SHARED ON)
