# Under `solink --run`, this is read after each project(). It also switches a folder that was configured before.
include("${CMAKE_CURRENT_LIST_DIR}/solink-config.cmake")
if(COMMAND solink_enable)
  solink_enable()
endif()
