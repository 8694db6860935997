/* Decides who may talk to the PMIx server.
 *
 * PMIx listens on a loopback TCP port, believes the user id that a client states, and reads a client's greeting with
 * blocking calls in its only thread. It has no hook before that, so mpiexec defines listen, accept and send, and the
 * dynamic linker gives PMIx these in place of libc's. */
#pragma once

#include "providers-glue/base.h"

/* Whether PMIx's listener did come through here. */
bool gate_is_in_place(void);
