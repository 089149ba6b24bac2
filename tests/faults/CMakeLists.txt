add_subdirectory(standin)

add_library(framepass-test-faults STATIC ledger.c)
target_link_libraries(framepass-test-faults PUBLIC standin-vulkan standin-cuda
                                                   framepass-test-lifecycle)
foreach(name in_turn machines mishaps rules startup)
  string(REPLACE _ - program ${name})
  framepass_test(faults-${program} SOURCES ${name}.c
                 LIBRARIES standin-vulkan standin-cuda framepass-test-faults)
endforeach()

# The lifecycle tests again, with CUDA and all three routes on a machine that has no GPU.
foreach(name lifecycle lifecycle-guest lifecycle-kernel-fault)
  add_executable(test-standin-${name})
  target_link_libraries(test-standin-${name} PRIVATE standin-vulkan standin-cuda objects-${name})
endforeach()
add_test(NAME standin-lifecycle COMMAND test-standin-lifecycle */cuda-gl/* */gl-cuda/*)
add_test(NAME standin-lifecycle-ring
         COMMAND test-standin-lifecycle */cuda-cuda/* */cuda-cpu/* */cpu-cuda/* */cpu-cpu/*)
add_test(NAME standin-guest COMMAND test-standin-lifecycle-guest)
add_test(NAME standin-kernel-fault COMMAND test-standin-lifecycle-kernel-fault */cuda-* *-cuda/*)
set_tests_properties(standin-lifecycle-ring PROPERTIES LABELS ring)

find_path(CUDA_HEADERS cudaGL.h PATHS /usr/local/cuda/include ENV CUDA_HOME PATH_SUFFIXES include)
if(CUDA_HEADERS)
  framepass_test(faults-cuda-header SOURCES cuda_header.c)
  target_include_directories(test-faults-cuda-header PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(test-faults-cuda-header SYSTEM PRIVATE ${CUDA_HEADERS})
else()
  add_test(NAME faults-cuda-header COMMAND ${CMAKE_COMMAND} -E echo "skipped: no CUDA toolkit")
  set_tests_properties(faults-cuda-header PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
