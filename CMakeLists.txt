cmake_minimum_required(VERSION 3.16)
project(tfdp_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs std_msgs)

# The generated bindings export NumPy's include folder. With a venv inside the source tree, as
# make setup has it, CMake refuses to install such a path, and only this build needs it.
set(bindings ${PROJECT_NAME}__rosidl_generator_py)
get_target_property(includes ${bindings} INTERFACE_INCLUDE_DIRECTORIES)
if(includes)
  set_property(TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES
    "$<BUILD_INTERFACE:${includes}>")
endif()

# rosidl already installs a Python package of this name, with its own __init__.py, so
# ament_python_install_package is an error here. The modules go in beside the generated ones.
file(GLOB_RECURSE modules RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  "${PROJECT_NAME}/*.py" "${PROJECT_NAME}/*.html" "${PROJECT_NAME}/*.js")
list(REMOVE_ITEM modules "${PROJECT_NAME}/__init__.py")
foreach(module ${modules})
  get_filename_component(folder "${module}" DIRECTORY)
  install(FILES "${module}" DESTINATION "${PYTHON_INSTALL_DIR}/${folder}")
endforeach()

install(DIRECTORY resource/scenarios DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/resource")
install(DIRECTORY config launch DESTINATION "share/${PROJECT_NAME}")
install(PROGRAMS scripts/bin/executor scripts/bin/planner scripts/bin/scenario scripts/bin/simulator
  DESTINATION "lib/${PROJECT_NAME}")
install(PROGRAMS scripts/bin/tfdp DESTINATION bin)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
