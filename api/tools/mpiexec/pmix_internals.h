/* PMIx's inner headers, which are not written to our warnings. */
#pragma once
#pragma GCC system_header

#include <ctype.h>
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wwrite-strings"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wdiscarded-qualifiers"
#endif
#include <src/include/pmix_config.h>
#include <src/server/pmix_server_ops.h>
#pragma GCC diagnostic pop
