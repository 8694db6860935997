/* The loops of the predefined operations. Their results are the same bits for any alignment, length, order of the two
 * operands and instruction set: every NaN comes out as the one quiet NaN, and -0 counts as less than +0. */
#pragma once

#include "collectives/reduction.h"

enum wf_instructions { WF_BASELINE, WF_AVX2, WF_AVX512, WF_INSTRUCTION_SETS };

/* The best that this processor has. It has all the earlier ones too. */
enum wf_instructions wf_best_instructions(void);

/* NULL if `op` is not defined on the predefined `type`. */
wf_combine *wf_reduction_kernel(enum wf_op_kind op, const struct wf_datatype *type, enum wf_instructions instructions);
