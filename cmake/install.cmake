# The installed tree. The build folder holds the same one, so that it can be used and tested without installing.
# Its links are relative and its layout is fixed, so that it can be moved.

function(add_link path program)
  cmake_path(GET path PARENT_PATH folder)
  file(RELATIVE_PATH destination /${folder} /bin/${program})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${destination} ${PROJECT_BINARY_DIR}/${path} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()

install(TARGETS solink xar DESTINATION bin)
add_link(bin/ld.solink solink)
add_link(bin/xranlib xar)

# The folder for `cc -B` and for PATH.
foreach(prefix "" x86_64-linux-gnu- aarch64-linux-gnu- riscv64-linux-gnu-)
  add_link(libexec/solink/${prefix}ld solink)
  foreach(name ar ranlib gcc-ar gcc-ranlib)
    add_link(libexec/solink/${prefix}${name} xar)
  endforeach()
endforeach()

# What `solink --run` puts before the programs that take no hint from the environment.
foreach(name cmake rustc)
  add_link(libexec/solink/for-${name}/${name} solink)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(share/cmake/solink/solink-config-version.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
foreach(name solink-config run-cache run-project)
  configure_file(cmake/package/${name}.cmake share/cmake/solink/${name}.cmake COPYONLY)
endforeach()

# The manuals and completions come from --help, which a cross build cannot run.
if(NOT CMAKE_CROSSCOMPILING)
  set(script ${CMAKE_CURRENT_LIST_DIR}/describe.cmake)
  foreach(name solink xar xranlib)
    add_custom_command(
      OUTPUT share/man/man1/${name}.1 share/bash-completion/completions/${name} share/zsh/site-functions/_${name}
      COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DVERSION=${PROJECT_VERSION} -P ${script}
      DEPENDS solink xar ${script}
      COMMENT "Generating the manual and completions of ${name}"
      VERBATIM)
    list(APPEND manuals share/man/man1/${name}.1)
  endforeach()
  add_custom_target(manuals ALL DEPENDS ${manuals})
endif()

install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
install(DIRECTORY docs examples DESTINATION share/doc/solink)
install(FILES LICENSE DESTINATION share/doc/solink RENAME copyright)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME solink-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The solink project" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "xar replaces ar and ranlib, and solink replaces ld. Try: solink --run make")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libdw1) # loaded for the source lines in errors
set(CPACK_DEBIAN_PACKAGE_CONFLICTS xar) # an unrelated program of the same name
include(CPack)
