/* What a survey shows, in sentences, the gravest first. There is always at least one. */
#pragma once

#include "api/tools/weft/why/survey.h"

struct verdict {
    const char *kind; /* For programs: docs/inspecting.md lists them. */
    const char *text;
    rank_list ranks; /* Those to look at. */
};

typedef LIST(struct verdict) verdict_list;

verdict_list judge(const struct survey *survey);

/* collective.c: ranks that have not come to a collective, or have come to another. */
void judge_collectives(const struct survey *survey, verdict_list *verdicts);
