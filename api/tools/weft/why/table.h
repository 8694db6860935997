/* What each rank waits for. */
#pragma once

#include "api/tools/weft/why/survey.h"

/* With like ranks folded into one row. Unless `all`, a long table is cut short. */
void print_table(const struct survey *survey, bool all);

/* An entry for each rank. */
json_t *table_json(const struct survey *survey);
