foreach(name floor timer)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE common)
endforeach()
