/* The PMIx server. Its thread leaves what ranks say in a mailbox, for the main thread to act on. */
#pragma once

/* Returns a descriptor that is readable while the mailbox holds something. */
int server_start(void);

/* A rank hears back only after its message is in the mailbox. So, if this is called between a rank's exit and the
 * verdict on it, all that the rank said has been heard. */
void server_read_mail(void);
