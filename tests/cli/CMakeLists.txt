# The parts of the command that are tested from C. pytest runs the command itself.
framepass_test(cli-parsers SOURCES parsers.c
               LIBRARIES framepass-cli-shared framepass-test-support m)
framepass_test(particles SOURCES simulation.c LIBRARIES framepass-particles framepass-test-support)
