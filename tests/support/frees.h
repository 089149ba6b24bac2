/* The library frees storage on a thread of its own. */
#ifndef FRAMEPASS_TESTS_SUPPORT_FREES_H
#define FRAMEPASS_TESTS_SUPPORT_FREES_H

/* Waits until that thread has ended. */
void frees_await(void);

#endif
