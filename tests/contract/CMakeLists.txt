set(suites arguments copies copy_order endpoints formats framebuffers gl_buffers gl_state
           gl_textures holds numbered painter ring routes waits)

add_library(framepass-test-owned OBJECT clutter.c owned.c)
target_link_libraries(framepass-test-owned PUBLIC framepass-test-support)
foreach(suite IN LISTS suites)
  framepass_test(contract-${suite} SOURCES ${suite}.c
                 LIBRARIES framepass-test-owned framepass-test-support)
endforeach()
framepass_test(contract-abi SOURCES abi.c LIBRARIES framepass-test-support)
framepass_test(contract-sampled_windows SOURCES sampled_windows.c LIBRARIES framepass-test-support)

function(contract_variant name environment)
  add_test(NAME contract-${name} COMMAND ${ARGN})
  set_tests_properties(contract-${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                                                   ENVIRONMENT "${environment}")
endfunction()

# The cases that have a GL side, again under GLX, in OpenGL ES, and with Mesa held to plain GL 3.3.
set(gl_cases "*/gl-*" "*-gl/*")
# The test support hides two more.
set(later_extensions buffer_storage query_buffer_object copy_image shader_image_load_store)
list(TRANSFORM later_extensions PREPEND -GL_ARB_)
list(JOIN later_extensions " " later_extensions)
set(plain_gl FRAMEPASS_TEST_GL33=1 MESA_GL_VERSION_OVERRIDE=3.3
             MESA_EXTENSION_OVERRIDE=${later_extensions})
foreach(suite IN LISTS suites)
  contract_variant(${suite}-glx FRAMEPASS_TEST_GL=glx ${CMAKE_CURRENT_SOURCE_DIR}/with-display.sh
                   $<TARGET_FILE:test-contract-${suite}> ${gl_cases})
  contract_variant(${suite}-gl33 "${plain_gl}" test-contract-${suite} ${gl_cases})
  contract_variant(${suite}-es FRAMEPASS_TEST_GL=es test-contract-${suite} ${gl_cases})
endforeach()
# What differs in plain ES 3.0, which cannot be asked a texture's size, and lacks some formats.
set(plain_es FRAMEPASS_TEST_GL=es MESA_GLES_VERSION_OVERRIDE=3.0
             "MESA_EXTENSION_OVERRIDE=-GL_EXT_texture_norm16 -GL_EXT_sRGB_write_control")
foreach(suite copies formats framebuffers gl_state gl_textures painter)
  contract_variant(${suite}-es30 "${plain_es}" test-contract-${suite} "*/gl-cpu/*" "*/cpu-gl/*")
endforeach()
set(unindexed "-GL_OES_draw_buffers_indexed -GL_OES_viewport_array")
contract_variant(painter-es30-unindexed "${plain_es} ${unindexed}" test-contract-painter "*/cpu-gl/*")
contract_variant(framebuffers-pbuffer FRAMEPASS_TEST_GL=pbuffer test-contract-framebuffers "*window*")
contract_variant(sampled_windows-es FRAMEPASS_TEST_GL=es test-contract-sampled_windows)
# On NVIDIA's GL these draw by compute shader. Mesa can pass for it, though it then leaks a byte.
foreach(suite framebuffers painter)
  contract_variant(${suite}-compute "force_gl_vendor=NVIDIA;LSAN_OPTIONS=detect_leaks=0"
                   test-contract-${suite} "*/gl-cpu/*" "*/cpu-gl/*")
endforeach()
# The cases of an endpoint with other traits, in a library that has its row. None may be missing.
foreach(suite IN LISTS suites)
  add_test(NAME contract-${suite}-serial COMMAND test-contract-${suite} "*serial*")
  set_tests_properties(contract-${suite}-serial PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION
                       LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/serial)
endforeach()
contract_variant(ten-thousand FRAMEPASS_TEST_FRAMES=10000
                 test-contract-numbered "numbered*-gl/shared/*" "numbered*/opencl-gl/*/linear")

set(include ${PROJECT_SOURCE_DIR}/include)
set(headers ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh ${include})
set(strict -pedantic -Wall -Wextra -Werror)
contract_variant(library "" ${CMAKE_CURRENT_SOURCE_DIR}/library.sh $<TARGET_FILE:framepass>
                 ${include})
contract_variant(headers-c "" ${headers} ${CMAKE_C_COMPILER} -std=c11 ${strict} -c)
contract_variant(headers-c++ "" ${headers} c++ -x c++ -std=c++11 ${strict} -c)
contract_variant(headers-nvcc "" ${headers} nvcc -x cu --ptx --Werror all-warnings)
set(qt ${CMAKE_CURRENT_SOURCE_DIR}/qt.sh ${include})
contract_variant(qt-c "" ${qt} c ${CMAKE_C_COMPILER} -std=c11 ${strict})
contract_variant(qt-c++ "" ${qt} c++ c++ -std=c++20 ${strict} -Wno-missing-field-initializers
                 -Wno-missing-braces)
