# The Python package. A wheel installs its libraries; any other build assembles the whole
# package in the build folder, to be used with PYTHONPATH=build/python.

# Python's three capsule functions are found in the interpreter that loads this.
add_library(framepass-dlpack MODULE dlpack.c)
target_link_libraries(framepass-dlpack PRIVATE framepass)

set(libraries framepass)
if(TARGET framepass-view)
  list(APPEND libraries framepass-view)
endif()

if(SKBUILD)
  add_custom_target(framepass-python DEPENDS framepass-dlpack ${libraries})
  # A wheel holds no links, so each library is one file that bears its soname.
  set_property(TARGET ${libraries} PROPERTY VERSION)
  set_property(TARGET framepass-dlpack ${libraries} PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS framepass-dlpack ${libraries}
          LIBRARY DESTINATION framepass COMPONENT python NAMELINK_SKIP)
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/framepass)
file(GLOB sources CONFIGURE_DEPENDS framepass/*.py framepass/*.ptx framepass/py.typed)
set(copy_libraries "")
foreach(library IN LISTS libraries)
  list(APPEND copy_libraries COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${library}>
                                     ${package}/$<TARGET_SONAME_FILE_NAME:${library}>)
endforeach()
add_custom_command(OUTPUT ${package}/__init__.py
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${package}
                   COMMAND ${CMAKE_COMMAND} -E copy ${sources} $<TARGET_FILE:framepass-dlpack>
                           ${package}
                   ${copy_libraries}
                   DEPENDS ${sources} framepass-dlpack ${libraries}
                   COMMENT "Assembling the Python package" VERBATIM)
add_custom_target(framepass-python ALL DEPENDS ${package}/__init__.py)
