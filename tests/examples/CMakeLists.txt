framepass_test(cpp SOURCES test_cpp.cpp LIBRARIES framepass::framepass)

# add_example_test(NAME [LAUNCHER...]). An example that was not built shows as not run.
function(add_example_test name)
  if(TARGET example-${name})
    add_test(NAME example-${name} COMMAND ${ARGN} $<TARGET_FILE:example-${name}>)
    set_tests_properties(example-${name} PROPERTIES TIMEOUT 120)
  else()
    add_test(NAME example-${name} COMMAND sh -c "echo skipped: built without nvcc; exit 77")
  endif()
  if(NOT "$ENV{FRAMEPASS_REQUIRE_GPU}" STREQUAL 1)
    set_tests_properties(example-${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

foreach(name camera long_kernel task_pool postprocess opencl)
  add_example_test(${name})
endforeach()

find_program(XVFB_RUN xvfb-run)
if(XVFB_RUN)
  add_example_test(worker_glfw ${XVFB_RUN} --auto-servernum)
else()
  add_example_test(worker_glfw)
endif()
set_property(TEST example-worker_glfw PROPERTY ENVIRONMENT
             LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/unloaded.supp)

# Each public header must compile alone, as strict C and as strict C++.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include/framepass
     ${PROJECT_SOURCE_DIR}/include/framepass/*.h*)
add_library(headers-alone OBJECT)
target_include_directories(headers-alone PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(headers-alone PRIVATE -Wpedantic -Wconversion)
foreach(header ${headers})
  set(sources ${header}.cpp)
  if(header MATCHES "\\.h$")
    list(APPEND sources ${header}.c)
  endif()
  foreach(source ${sources})
    file(CONFIGURE OUTPUT ${source} CONTENT "#include <framepass/${header}>\n")
    target_sources(headers-alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${source})
  endforeach()
endforeach()
