#include "faults/ledger.h"

ledger ledger_open(rig *r) {
    standin_plan_failure(NULL);
    standin_set_machine(NULL);
    /* Dropping an endpoint waits for the library's thread, which frees in order. */
    rig earlier = *r;
    earlier.channel = NULL;
    open_endpoints(&earlier);
    rig_create(&earlier);
    rig_write(&earlier, 1);
    rig_read(&earlier, 1);
    close_endpoints(&earlier);
    census counted = census_take(r);
    return (ledger){counted, standin_count()};
}

void ledger_check(rig *r, const ledger *before) {
    census_check(r, &before->census);
    ledger_check_drivers(before);
}

void ledger_check_drivers(const ledger *before) {
    standin_tally now = standin_count();
    if (now.objects > before->tally.objects || now.bytes > before->tally.bytes) {
        FAIL("%u driver objects and %zu bytes leaked, among: %s",
             now.objects - before->tally.objects, now.bytes - before->tally.bytes,
             standin_list_objects());
    }
    const char *why = NULL;
    cu_context current = NULL;
    CHECK_DRIVER(cuda_driver_load(&why)->cuCtxGetCurrent(&current));
    CHECK(!current);
}

bool with_cuda(const variant *v) {
    return (cuda_writes(v) || cuda_reads(v)) && v->writer != FPASS_API_OPENCL &&
           v->reader != FPASS_API_OPENCL;
}

bool cuda_with_gl(const variant *v) {
    return with_cuda(v) && with_gl(v);
}
