# The same tests run offscreen and in a window.
add_library(view-tests STATIC images.c points.c reference.c stage.c views.c)
target_link_libraries(view-tests PUBLIC framepass-view framepass-test-support PkgConfig::VIEW_NEEDS m)

framepass_test(view-offscreen SOURCES offscreen.c LIBRARIES view-tests)

# Xvfb is used even on a desktop, whose window manager and user would interfere.
add_executable(test-view-window window.c)
target_link_libraries(test-view-window PRIVATE view-tests)
find_program(XVFB_RUN xvfb-run)
if(XVFB_RUN)
  set(on_xvfb ${XVFB_RUN} -a -n 300 -s "-screen 0 1280x800x24 -noreset -nolisten tcp")
endif()
add_test(NAME view-window COMMAND ${on_xvfb} $<TARGET_FILE:test-view-window>)
set_tests_properties(view-window PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

# On NVIDIA's GL, images are drawn by a compute shader. Mesa can pass for it, though it then leaks
# a byte.
add_test(NAME view-compute-shader COMMAND test-view-offscreen)
set_tests_properties(view-compute-shader PROPERTIES TIMEOUT 600
                     ENVIRONMENT "force_gl_vendor=NVIDIA;LSAN_OPTIONS=detect_leaks=0")
