cmake_minimum_required(VERSION 3.16)
project(robonaut_predict)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs std_msgs)

# Before ament_cmake 2.8.7, ament_python_install_package clashes with the generated package of the
# same name, so the sources are copied into that package.
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

function(install_executable name module)
  configure_file(resource/executable.in executables/${name} @ONLY)
  foreach(destination ${ARGN})
    install(PROGRAMS ${PROJECT_BINARY_DIR}/executables/${name} DESTINATION ${destination})
  endforeach()
endfunction()

install_executable(robonaut-predict cli.main bin lib/${PROJECT_NAME})
foreach(node intent_predictor keyframe_recorder execution_monitor skill_executor handover object_locator simulator)
  install_executable(${node} nodes.${node} lib/${PROJECT_NAME})
endforeach()

if(BUILD_TESTING)
  # The tests that need only what rosdep installs. `./dev test` runs all.
  find_package(ament_cmake_pytest REQUIRED)
  foreach(name execution freshness geometry gripper_nodes handover perception safety)
    ament_add_pytest_test(${name} test/test_${name}.py TIMEOUT 300
      APPEND_ENV AMENT_PREFIX_PATH=${CMAKE_INSTALL_PREFIX} PYTHONPATH=${CMAKE_INSTALL_PREFIX}/${PYTHON_INSTALL_DIR}
      APPEND_LIBRARY_DIRS ${CMAKE_INSTALL_PREFIX}/lib)
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
