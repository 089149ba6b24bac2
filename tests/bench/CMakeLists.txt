framepass_test(bench SOURCES checks.c LIBRARIES framepass-bench framepass-test-support)
