/* CUDA's devices, and what its results mean. */
#include "endpoint/cuda.h"

#include "endpoint/gl.h"

#include <string.h>

enum { MOST_GL_DEVICES = 8 };

fpass_status cuda_status(const cuda_driver *cu, cu_result result, const char *function) {
    if (result == CU_SUCCESS) {
        return FPASS_OK;
    }
    const char *name = cuda_result_name(cu, result);
    if (result == CU_ERROR_OUT_OF_MEMORY) {
        return FAIL(FPASS_ERROR_MEMORY,
                    "CUDA is out of memory in %s; use fewer slots or smaller frames", function);
    }
    if (cuda_is_fault(result)) {
        return FAIL(FPASS_ERROR_DEVICE,
                    "a CUDA kernel faulted (%s, %d, seen in %s); find it with compute-sanitizer, "
                    "and restart the process to use CUDA again",
                    name, result, function);
    }
    return FAIL(FPASS_ERROR_DEVICE, "%s failed with %s (%d); `framepass doctor` checks the driver",
                function, name, result);
}

fpass_status cuda_load(const cuda_driver **cu) {
    const char *why = NULL;
    *cu = cuda_driver_load(&why);
    return *cu ? FPASS_OK : FAIL(FPASS_ERROR_UNAVAILABLE, "%s", why);
}

fpass_status cuda_device_count(uint32_t *count) {
    const cuda_driver *cu = NULL;
    TRY(cuda_load(&cu));
    int found = 0;
    CUDA_TRY(cuDeviceGetCount, &found);
    if (found <= 0) {
        return FAIL(FPASS_ERROR_UNAVAILABLE,
                    "CUDA sees no device; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    }
    *count = (uint32_t)found;
    return FPASS_OK;
}

fpass_status cuda_draws_current_gl(const cuda_driver *cu, cu_device device) {
    cu_device drawing[MOST_GL_DEVICES];
    unsigned count = 0;
    cu_result result = cu->cuGLGetDevices(&count, drawing, MOST_GL_DEVICES, CU_GL_ALL_DEVICES);
    if (result != CU_SUCCESS) {
        return FAIL(FPASS_ERROR_UNAVAILABLE,
                    "CUDA does not know this GL context (%s, %d); " SAME_GPU_CURE,
                    cuda_result_name(cu, result), result);
    }
    for (unsigned index = 0; index < count && index < MOST_GL_DEVICES; index++) {
        if (drawing[index] == device) {
            return FPASS_OK;
        }
    }
    return FAIL(FPASS_ERROR_UNAVAILABLE, "GL runs on another GPU; " SAME_GPU_CURE);
}

/* Ordinals differ between EGL and CUDA, and CUDA_VISIBLE_DEVICES changes them; UUIDs do not. */
static bool draws(const cuda_driver *cu, cu_device device, const uint8_t uuid[16],
                  fpass_endpoint *gl) {
    fpass_endpoint_info renderer = endpoint_info(gl);
    if (uuid_matches(renderer.uuid, renderer.uuid)) {
        return uuid_matches(renderer.uuid, uuid);
    }
    return cu->has_graphics && gl_check_current(gl) == FPASS_OK &&
           cuda_draws_current_gl(cu, device) == FPASS_OK;
}

fpass_status cuda_device_describe(uint32_t ordinal, fpass_endpoint *gl, fpass_device_info *info) {
    const cuda_driver *cu = NULL;
    TRY(cuda_load(&cu));
    cu_device device = 0;
    cu_uuid uuid;
    CUDA_TRY(cuDeviceGet, &device, (int)ordinal);
    CUDA_TRY(cuDeviceGetName, info->name, (int)sizeof info->name - 1, device);
    CUDA_TRY(cuDeviceGetUuid, &uuid, device);
    memcpy(info->uuid, uuid.bytes, sizeof info->uuid);
    info->is_gpu = 1;
    info->draws = gl && draws(cu, device, info->uuid, gl);
    return FPASS_OK;
}
