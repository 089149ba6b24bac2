# The parts of the command that are tested from C. pytest runs the command itself.
framepass_test(cli-parsers SOURCES parsers.c
               LIBRARIES framepass-cli-shared framepass-test-support m)
framepass_test(particles SOURCES simulation.c LIBRARIES framepass-particles framepass-test-support)

# test_play_camera.py preloads it into the command.
add_library(test-camera MODULE camera.c)
set_target_properties(test-camera PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
