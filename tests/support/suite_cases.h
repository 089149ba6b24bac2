/* The cases of a suite: which there are, which this machine can run, and their rigs. */
#ifndef FRAMEPASS_TESTS_SUPPORT_SUITE_CASES_H
#define FRAMEPASS_TESTS_SUPPORT_SUITE_CASES_H

#include "support/suite.h"

typedef struct suite_case {
    char name[160];
    const suite_test *test;
    rig rig;
} suite_case;

typedef struct case_list {
    suite_case *cases;
    size_t count;
} case_list;

/* Those that match any of the patterns, or all if there is none. Starts no driver. */
case_list cases_list(const suite_test *tests, size_t count, char **patterns);

/* NULL if the machine has what the case needs. *is_fault says whether it ought to. */
const char *case_why_skipped(const suite_case *self, bool *is_fault);

void case_set_up(suite_case *self);
void case_tear_down(suite_case *self);
/* Opens the gates of a case that failed, and leaves its sides to it for good. */
void case_abandon(suite_case *self);

void cases_close_sides(void);

#endif
