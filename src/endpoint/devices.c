/* The public list of compute devices. */
#include "endpoint/cuda.h"
#include "endpoint/opencl.h"

fpass_status fpass_device_count(fpass_api api, uint32_t *count) {
    if (!count) {
        return FAIL(FPASS_ERROR_INVALID, "the place for the count is NULL");
    }
    *count = 0;
    switch (api) {
    case FPASS_API_CUDA:
        return cuda_device_count(count);
    case FPASS_API_OPENCL:
        return opencl_device_count(count);
    default:
        return FAIL(FPASS_ERROR_INVALID, "only FPASS_API_CUDA and FPASS_API_OPENCL list devices");
    }
}

fpass_status fpass_device_get_info(fpass_api api, uint32_t index, fpass_endpoint *gl,
                                   fpass_device_info *info) {
    TRY(sized_check(info, "fpass_device_info"));
    if (gl) {
        TRY(endpoint_check_api(gl, FPASS_API_GL));
    }
    uint32_t count = 0;
    TRY(fpass_device_count(api, &count));
    if (index >= count) {
        return FAIL(FPASS_ERROR_INVALID, "there is no device %u among the %u that there are", index,
                    count);
    }
    fpass_device_info ours = FPASS_INIT(fpass_device_info);
    TRY(api == FPASS_API_CUDA ? cuda_device_describe(index, gl, &ours)
                              : opencl_device_describe(index, gl, &ours));
    sized_write(info, &ours, sizeof ours);
    return FPASS_OK;
}
