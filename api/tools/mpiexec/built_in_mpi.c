#include "api/tools/mpiexec/built_in_mpi.h"

#include "providers-glue/base.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The keys of their messages for a second MPI_Init, which even a stripped program keeps. They come in two parts so that
 * mpiexec does not find them in itself. */
static const struct {
    const char *name, *start, *end;
} marks[] = {
    {"MPICH", "**init", "twice"},
    {"Open MPI", "mpi_init: invoked ", "multiple times"},
};

struct bytes {
    const char *start;
    size_t length;
};

/* Empty unless it all lies inside. */
static struct bytes slice(struct bytes whole, uint64_t offset, uint64_t length)
{
    bool fits = offset <= whole.length && length <= whole.length - offset;
    return fits ? (struct bytes){whole.start + offset, length} : (struct bytes){whole.start, 0};
}

static bool starts_with(struct bytes bytes, const char *text, size_t length)
{
    return bytes.length >= length && memcmp(bytes.start, text, length) == 0;
}

static ElfW(Shdr) section_at(struct bytes file, const ElfW(Ehdr) * head, size_t index)
{
    ElfW(Shdr) section = {0};
    struct bytes found = slice(file, head->e_shoff + index * sizeof section, sizeof section);
    memcpy(&section, found.start, found.length);
    return section;
}

/* Only this section is searched, since debugging data or code for a GPU can run to gigabytes. */
static struct bytes constants_of(struct bytes file)
{
    const ElfW(Ehdr) *head = (const void *)file.start;
    if (file.length < sizeof *head || !starts_with(file, ELFMAG, SELFMAG)) return slice(file, 0, 0);
    uint64_t names = section_at(file, head, head->e_shstrndx).sh_offset;
    for (size_t i = 0; i < head->e_shnum; i++) {
        ElfW(Shdr) section = section_at(file, head, i);
        if (starts_with(slice(file, names + section.sh_name, sizeof ".rodata"), ".rodata", sizeof ".rodata"))
            return slice(file, section.sh_offset, section.sh_size);
    }
    return slice(file, 0, 0);
}

static bool holds(struct bytes rest, const char *start, const char *end)
{
    for (const char *found; (found = memmem(rest.start, rest.length, start, strlen(start)));) {
        size_t passed = found - rest.start + strlen(start);
        rest = slice(rest, passed, rest.length - passed);
        if (starts_with(rest, end, strlen(end) + 1)) return true;
    }
    return false;
}

const char *built_in_mpi(const char *executable)
{
    struct stat status;
    int descriptor = open(executable, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return NULL;
    size_t length = fstat(descriptor, &status) == 0 ? status.st_size : 0;
    void *file = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED) return NULL;

    struct bytes constants = constants_of((struct bytes){file, length});
    const char *name = NULL;
    for (size_t i = 0; i < WF_LENGTH(marks) && !name; i++)
        if (holds(constants, marks[i].start, marks[i].end)) name = marks[i].name;
    munmap(file, length);
    return name;
}
