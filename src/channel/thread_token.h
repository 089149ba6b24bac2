/* Stands for a thread, and outlives it, so that a loan can tell when its thread has gone. */
#ifndef FRAMEPASS_CHANNEL_THREAD_TOKEN_H
#define FRAMEPASS_CHANNEL_THREAD_TOKEN_H

#include <stdbool.h>

typedef struct thread_token thread_token;

/* A new reference to this thread's token; NULL if memory has run out. The rest accept NULL. */
thread_token *thread_token_get(void);
void thread_token_release(thread_token *token);
bool thread_holds_a_loan(void);
bool thread_token_is_mine(const thread_token *token);
bool thread_token_has_exited(const thread_token *token);

#endif
