cmake_minimum_required(VERSION 3.22)

# The public header is the one place that holds the version.
file(STRINGS include/framepass/base.h version_lines REGEX "#define FPASS_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(framepass VERSION ${version} LANGUAGES C
        DESCRIPTION "Moves frames between CUDA, OpenCL or CPU code and OpenGL")

option(FRAMEPASS_VIEW "Build libframepass-view (needs SDL2 and libepoxy)" ${PROJECT_IS_TOP_LEVEL})
option(FRAMEPASS_TOOLS "Build the framepass command (needs FFmpeg and clang)" ${FRAMEPASS_VIEW})
option(FRAMEPASS_TESTS "Build the tests (needs cmocka)" ${FRAMEPASS_TOOLS})
option(FRAMEPASS_WERROR "Treat warnings as errors" OFF)
set(FRAMEPASS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Settings.cmake)

add_subdirectory(src)
if(FRAMEPASS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
