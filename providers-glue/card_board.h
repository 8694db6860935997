/* A copy of a job's cards that the ranks of one host share, so that a first contact costs the launcher nothing. It is
 * a file in memory, with a place for each rank. It is only a cache: where it cannot be had, or a place is still empty,
 * the launcher is asked. These calls take a board of -1, and are thread-safe. */
#pragma once

#include "providers-glue/base.h"

enum { WF_BOARD_ADDRESS_SIZE = 64 };

/* Both return a descriptor, or -1. Only this user's processes can open a board, and only while its maker holds it. */
int wf_board_make(char address[WF_BOARD_ADDRESS_SIZE]);
int wf_board_open(const char *address);

/* All cards have the same size. A card is found only under the key that it was posted with. */
void wf_board_post(int board, int rank, const char *key, const void *card, size_t bytes);
bool wf_board_read(int board, int rank, const char *key, void *card, size_t bytes);
