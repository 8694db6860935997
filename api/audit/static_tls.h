/* With any audit library, glibc sizes the threads' static storage before it has seen the program's libraries. Their
 * thread-local data must then fit a reserve, which that of ThreadSanitizer or of a threadprivate array does not. */
#pragma once

/* Both lists are still as the kernel made them. */
void static_tls_prepare(char **arguments, char **environment);

/* Is told of each library that the program starts with, before any has run. If they outgrow the reserve, it starts the
 * program afresh with a larger one. */
void static_tls_make_room(const char *library);
