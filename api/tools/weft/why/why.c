/* weft why */
#include <string.h>

#include "api/tools/weft/why/table.h"
#include "api/tools/weft/why/verdict.h"

enum { MOST_OF_A_KIND = 4 };

struct options {
    struct look_options look;
    bool all;
};

static error_t take_option(int key, char *value WF_UNUSED, struct argp_state *state)
{
    struct options *options = state->input;
    if (key == ARGP_KEY_INIT) state->child_inputs[0] = &options->look;
    options->all |= key == 'a';
    return key == 'a' ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp parser = {
    .options = (const struct argp_option[]){{.name = "all", .key = 'a', .doc = "do not cut long lists short"}, {0}},
    .parser = take_option,
    .args_doc = "[JOB]",
    .doc = "Shows what each rank of a job waits for, and gives a verdict.",
    .children = (const struct argp_child[]){{.argp = &look_argp}, {0}},
};

static void print_verdicts(verdict_list verdicts, bool all)
{
    size_t alike = 0, left_out = 0;
    EACH (verdict, verdicts) {
        alike = verdict > verdicts.at && strcmp(verdict[-1].kind, verdict->kind) == 0 ? alike + 1 : 1;
        if (all || alike <= MOST_OF_A_KIND)
            puts(printable(verdict->text));
        else
            left_out++;
    }
    if (left_out) printf("(%zu more like these; --all shows them)\n", left_out);
}

static json_t *verdicts_json(verdict_list verdicts)
{
    json_t *all = json_array();
    EACH (verdict, verdicts) {
        json_t *ranks = json_array();
        EACH (rank, verdict->ranks) json_array_append_new(ranks, json_integer(*rank));
        json_array_append_new(
            all, json_pack("{ss so so}", "kind", verdict->kind, "text", json_text(verdict->text), "ranks", ranks));
    }
    return all;
}

int command_why(int count, char **words)
{
    struct options options = {0};
    char id[WF_JOB_ID_SIZE];
    argp_parse(&parser, count, words, 0, NULL, &options);
    struct wf_seen_job *job = job_find(options.look.job.job);
    const char *title = job_title(job);
    struct survey survey = survey_take(job, options.look.patience);
    verdict_list verdicts = judge(&survey);
    if (options.look.job.json) {
        print_json(json_pack("{ss so so}", "job", wf_job_id_text(job->id, id), "ranks", table_json(&survey), "verdicts",
                             verdicts_json(verdicts)));
    } else {
        printf("%s\n\n", title);
        print_table(&survey, options.all);
        putchar('\n');
        print_verdicts(verdicts, options.all);
    }
    survey_free(&survey);
    job_free(job);
    return EXIT_SUCCESS;
}
