# The shared libraries export only fpass_ names. Hidden visibility does not cover the linker's own,
# such as _end, which it exports whenever a library that it links does.

foreach(target framepass framepass-view)
  if(TARGET ${target})
    target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
  endif()
endforeach()
