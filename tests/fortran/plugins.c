/* Opens each copy of mixed.f90's library privately, as Python does its extensions. All must agree on MPI_IN_PLACE. */
#include <dlfcn.h>
#include <mpi.h>

#include "../jobs/check.h"

int main(int argc, char **argv)
{
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        CHECK(library != NULL);
        int total = 1;
        ((void (*)(int *, void *))dlsym(library, "add_in_place"))(&total, &(MPI_Aint){0});
        CHECK(total == size);
    }
    return MPI_Finalize();
}
