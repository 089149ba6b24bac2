pkg_check_modules(VIDEO_NEEDS REQUIRED IMPORTED_TARGET GLOBAL
                  libavcodec>=59.37 libavdevice libavfilter libavformat libavutil sdl2)

add_library(framepass-video STATIC
  cadence.c card.c clock.c container.c convert.c decode.c demux.c encode.c graph.c input.c job.c
  keys.c link.c mux.c nvdec.c output_file.c overlay.c pace.c picture.c pipeline.c play.c process.c
  rate.c seek.c slices.c sound_decode.c soundtrack.c speaker.c timeline.c)
target_link_libraries(framepass-video PUBLIC framepass-kernels framepass-view PkgConfig::VIDEO_NEEDS m)
