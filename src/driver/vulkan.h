/* The part of Vulkan that allocates and exports, loaded at run time. */
#ifndef FRAMEPASS_DRIVER_VULKAN_H
#define FRAMEPASS_DRIVER_VULKAN_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define VULKAN_FUNCTIONS(X)                                                                        \
    X(vkDestroyInstance)                                                                           \
    X(vkEnumeratePhysicalDevices)                                                                  \
    X(vkGetPhysicalDeviceProperties2)                                                              \
    X(vkGetPhysicalDeviceFeatures2)                                                                \
    X(vkGetPhysicalDeviceMemoryProperties)                                                         \
    X(vkGetPhysicalDeviceFormatProperties)                                                         \
    X(vkGetPhysicalDeviceImageFormatProperties2)                                                   \
    X(vkGetPhysicalDeviceExternalBufferProperties)                                                 \
    X(vkCreateDevice)                                                                              \
    X(vkGetDeviceQueue)                                                                            \
    X(vkCreateImage)                                                                               \
    X(vkDestroyImage)                                                                              \
    X(vkGetImageMemoryRequirements)                                                                \
    X(vkBindImageMemory)                                                                           \
    X(vkCreateBuffer)                                                                              \
    X(vkDestroyBuffer)                                                                             \
    X(vkGetBufferMemoryRequirements)                                                               \
    X(vkBindBufferMemory)                                                                          \
    X(vkAllocateMemory)                                                                            \
    X(vkFreeMemory)                                                                                \
    X(vkGetMemoryFdKHR)                                                                            \
    X(vkCreateSemaphore)                                                                           \
    X(vkDestroySemaphore)                                                                          \
    X(vkGetSemaphoreFdKHR)                                                                         \
    X(vkSignalSemaphore)                                                                           \
    X(vkGetSemaphoreCounterValue)                                                                  \
    X(vkQueueSubmit)                                                                               \
    X(vkQueueWaitIdle)

#define VULKAN_DECLARE_FUNCTION(name) PFN_##name name;
typedef struct vulkan_driver {
    VkInstance instance;
    VULKAN_FUNCTIONS(VULKAN_DECLARE_FUNCTION)
} vulkan_driver;

/* Makes a Vulkan 1.2 instance. Returns NULL, or the cause and cure of a failure. */
const char *vulkan_driver_load(vulkan_driver *vk);

#endif
