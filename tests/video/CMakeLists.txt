framepass_test(video-timing SOURCES timing.c LIBRARIES framepass-video framepass-test-support)
