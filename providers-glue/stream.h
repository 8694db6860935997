/* Borrowing a stream socket that is the program's. Its flags are left as they are, and it raises no SIGPIPE. */
#pragma once

#include "providers-glue/status.h"

/* Writes `size` bytes and reads exactly as many. It blocks, even on a nonblocking socket. */
wf_status wf_stream_trade(int socket, const void *ours, void *theirs, size_t size);
