# The drivers are loaded at run time, so their headers are all that the core library needs.

set(missing_headers "")
foreach(header GL/glcorearb.h vulkan/vulkan_core.h CL/cl.h)
  string(MAKE_C_IDENTIFIER "FRAMEPASS_${header}_DIR" folder)
  string(TOUPPER ${folder} folder)
  find_path(${folder} ${header})
  mark_as_advanced(${folder})
  if(${folder})
    include_directories(SYSTEM ${${folder}})
  else()
    string(APPEND missing_headers " <${header}>")
  endif()
endforeach()

if(missing_headers)
  message(FATAL_ERROR
          "framepass needs these Khronos headers, and no driver or SDK:${missing_headers}\n"
          " Debian, Ubuntu: apt install libgl-dev libvulkan-dev opencl-c-headers\n"
          " Fedora:         dnf install libglvnd-devel vulkan-headers opencl-headers\n"
          " Elsewhere:      add the folder above their include/ to CMAKE_PREFIX_PATH")
endif()
