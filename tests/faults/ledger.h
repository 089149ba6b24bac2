/* What the process holds in the stand-in drivers and elsewhere, before and after a test. */
#ifndef FRAMEPASS_TESTS_FAULTS_LEDGER_H
#define FRAMEPASS_TESTS_FAULTS_LEDGER_H

#include "faults/standin/standin.h"
#include "lifecycle/census.h"
#include "lifecycle/traffic.h"

typedef struct ledger {
    census census;
    standin_tally tally;
} ledger;

/* Puts the stand-in back as it starts, and counts once earlier storage has been freed. */
ledger ledger_open(rig *r);
/* Fails on any leak, and if a CUDA context was left current. */
void ledger_check(rig *r, const ledger *before);

/* The quick part of that: the stand-in's own counts. */
void ledger_check_drivers(const ledger *before);

/* Changes some members of the stand-in's machine. */
#define CHANGE_MACHINE(changes)                                                                    \
    do {                                                                                           \
        standin_machine machine = standin_get_machine();                                           \
        changes;                                                                                   \
        standin_set_machine(&machine);                                                             \
    } while (0)

/* CUDA with anything but OpenCL. */
bool with_cuda(const variant *v);
bool cuda_with_gl(const variant *v);

#endif
