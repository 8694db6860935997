/* Spawning. Commands and arguments mean something at the root only, so other ranks' are never read. */
#include "api/fortran/convert.h"

/* Every `stride`th of the padded strings at `first`. */
struct strings {
    const char *first;
    size_t length, stride;
};

static const char *string_at(struct strings strings, size_t index)
{
    return strings.first + index * strings.stride * strings.length;
}

/* A blank string ends a list of arguments. */
static size_t count_arguments(struct strings strings)
{
    for (size_t count = 0;; count++) {
        size_t blanks = 0;
        while (blanks < strings.length && string_at(strings, count)[blanks] == ' ') blanks++;
        if (blanks == strings.length) return count;
    }
}

static void free_list(char **list)
{
    for (char **each = list; each && *each; each++) free(*each);
    free((void *)list);
}

/* Ends in NULL. */
static char **make_list(struct strings strings, size_t count)
{
    char **list = (char **)calloc(count + 1, sizeof *list);
    for (size_t i = 0; list && i < count; i++) {
        if ((list[i] = wf_fortran_trim(string_at(strings, i), strings.length))) continue;
        free_list(list);
        return NULL;
    }
    return list;
}

struct programs {
    int count;
    char **commands, ***arguments;
    MPI_Info *infos;
};

static void free_programs(struct programs *programs)
{
    for (int i = 0; programs->arguments && i < programs->count; i++) free_list(programs->arguments[i]);
    free((void *)programs->arguments);
    free_list(programs->commands);
    free((void *)programs->infos);
}

/* The arguments of program I are the row argv(I, :). False if memory is short. */
static bool read_programs(struct programs *programs, struct strings commands, struct strings argv, const int *infos)
{
    bool has_arguments = argv.first != WF_FORTRAN_ARGV_NULL && argv.first != WF_FORTRAN_ARGVS_NULL;
    programs->commands = make_list(commands, programs->count);
    programs->infos = (MPI_Info *)calloc(programs->count, sizeof(MPI_Info));
    if (has_arguments) programs->arguments = (char ***)calloc(programs->count, sizeof *programs->arguments);
    if (!programs->commands || !programs->infos || (has_arguments && !programs->arguments)) return false;
    for (int i = 0; i < programs->count; i++, argv.first += argv.length) {
        programs->infos[i] = wf_fortran_handle(MPI_Info, infos[i]);
        if (has_arguments && !(programs->arguments[i] = make_list(argv, count_arguments(argv)))) return false;
    }
    return true;
}

static int read_at_root(struct programs *programs, struct strings commands, struct strings argv, const int *infos,
                        int root, int comm)
{
    int rank, error = PMPI_Comm_rank(wf_fortran_handle(MPI_Comm, comm), &rank);
    if (error || rank != root || programs->count < 1) return error;
    return read_programs(programs, commands, argv, infos) ? MPI_SUCCESS : wf_fortran_no_memory(comm);
}

static int *error_codes(int *codes)
{
    return codes == WF_FORTRAN_ERRCODES_IGNORE ? MPI_ERRCODES_IGNORE : codes;
}

int wf_fortran_mpi_comm_spawn(typeof(MPI_Comm_spawn) *call, char *command, char *argv, int *maxprocs, int *info,
                              int *root, int *comm, int *intercomm, int *codes, size_t command_length,
                              size_t argv_length)
{
    struct programs one = {.count = 1};
    int error = read_at_root(&one, (struct strings){command, command_length, 1}, (struct strings){argv, argv_length, 1},
                             info, *root, *comm);
    if (error) return error;
    MPI_Comm made = MPI_COMM_NULL;
    error =
        call(one.commands ? one.commands[0] : "", one.arguments ? one.arguments[0] : MPI_ARGV_NULL, *maxprocs,
             wf_fortran_handle(MPI_Info, *info), *root, wf_fortran_handle(MPI_Comm, *comm), &made, error_codes(codes));
    free_programs(&one);
    *intercomm = wf_fortran_integer(made);
    return error;
}

int wf_fortran_mpi_comm_spawn_multiple(typeof(MPI_Comm_spawn_multiple) *call, int *count, char *commands, char *argv,
                                       int *maxprocs, int *infos, int *root, int *comm, int *intercomm, int *codes,
                                       size_t command_length, size_t argv_length)
{
    struct programs all = {.count = *count};
    int error = read_at_root(&all, (struct strings){commands, command_length, 1},
                             (struct strings){argv, argv_length, *count}, infos, *root, *comm);
    MPI_Comm made = MPI_COMM_NULL;
    if (!error)
        error = call(*count, all.commands, all.arguments, maxprocs, all.infos, *root,
                     wf_fortran_handle(MPI_Comm, *comm), &made, error_codes(codes));
    free_programs(&all);
    *intercomm = wf_fortran_integer(made);
    return error;
}
