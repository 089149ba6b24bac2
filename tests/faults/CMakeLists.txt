add_subdirectory(standin)

add_library(framepass-test-faults STATIC ledger.c)
target_link_libraries(framepass-test-faults PUBLIC standin-vulkan standin-cuda
                                                   framepass-test-lifecycle)
# The stand-ins are linked first, ahead of libframepass.
framepass_test(faults-in-turn SOURCES in_turn.c
               LIBRARIES standin-opencl standin-vulkan standin-cuda framepass-test-faults)
framepass_test(faults-kernel SOURCES kernel_fault.c
               LIBRARIES standin-vulkan standin-cuda framepass-test-faults)
foreach(name batches dead_context freeing machines mishaps rescue rules startup test_pattern)
  framepass_test(faults-${name} SOURCES ${name}.c
                 LIBRARIES standin-vulkan standin-cuda framepass-test-faults)
endforeach()

# The lifecycle tests again, with CUDA and all three routes on a machine that has no GPU.
foreach(name lifecycle lifecycle-exit lifecycle-guest)
  add_executable(test-standin-${name})
  target_link_libraries(test-standin-${name} PRIVATE standin-vulkan standin-cuda objects-${name})
endforeach()
add_test(NAME standin-lifecycle COMMAND test-standin-lifecycle */cuda-gl/* */gl-cuda/*)
add_test(NAME standin-lifecycle-ring
         COMMAND test-standin-lifecycle */cuda-cuda/* */cuda-cpu/* */cpu-cuda/* */cpu-cpu/*)
add_test(NAME standin-exit COMMAND test-standin-lifecycle-exit)
add_test(NAME standin-guest COMMAND test-standin-lifecycle-guest)
set_tests_properties(standin-lifecycle-ring PROPERTIES LABELS ring)

# The stand-in for GL tells of attachments what NVIDIA's does.
foreach(suite framebuffers gl_textures painter)
  add_executable(test-standin-${suite} ../contract/${suite}.c)
  set_target_properties(test-standin-${suite} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(test-standin-${suite} PRIVATE standin-vulkan standin-cuda
                                                      framepass-test-owned framepass-test-support)
  set(command test-standin-${suite} */gl-cpu/* */cpu-gl/*)
  add_test(NAME standin-${suite} COMMAND ${command})
  add_test(NAME standin-${suite}-es COMMAND ${command})
  set_tests_properties(standin-${suite}-es PROPERTIES ENVIRONMENT_MODIFICATION
                                                      FRAMEPASS_TEST_GL=set:es)
endforeach()

# The stand-ins offer every route, so a skip is a failure.
get_directory_property(standin_tests TESTS)
set_tests_properties(${standin_tests} PROPERTIES ENVIRONMENT FRAMEPASS_REQUIRE_GPU=1 TIMEOUT 600)

find_path(CUDA_HEADERS cudaGL.h PATHS /usr/local/cuda/include ENV CUDA_HOME PATH_SUFFIXES include)
if(CUDA_HEADERS)
  framepass_test(faults-cuda-header SOURCES cuda_header.c)
  target_include_directories(test-faults-cuda-header PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(test-faults-cuda-header SYSTEM PRIVATE ${CUDA_HEADERS})
else()
  add_test(NAME faults-cuda-header COMMAND ${CMAKE_COMMAND} -E echo "skipped: no CUDA toolkit")
  set_tests_properties(faults-cuda-header PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
