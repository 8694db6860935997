/* CRIU reopens a job's files by name, and refuses those that have changed. Two kinds are bound to change: programs and
 * libraries, which are rebuilt and upgraded, and files that the job went on writing after its checkpoint. */
#pragma once

#include "api/tools/weft/checkpoint/criu.h"
#include "api/tools/weft/checkpoint/folder.h"
#include "api/tools/weft/checkpoint/tree.h"

/* Copies programs and libraries to the images. */
wf_status files_save_code(const struct tree *tree, struct folder *folder);

/* While the job is frozen: notes how far it has come in each file that it writes. */
void files_note_outputs(const struct tree *tree, struct manifest *manifest);

/* Gives CRIU substitutes for those that have changed. */
wf_status files_substitute(const struct folder *folder, struct criu *restore);
