/* libvulkan.so.1. The rest is in the stand-in for libcuda, whose memory it shares. */
#include "faults/standin/core.h"

STANDIN_API void *vkGetInstanceProcAddr(void *instance, const char *name);

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    (void)instance;
    return standin_vulkan_function(name);
}
