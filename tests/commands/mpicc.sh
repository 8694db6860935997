#!/usr/bin/env bash
# mpicc and the pkg-config files make programs that run as they are, and keep their own malloc.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
prefix=$(cd "$(dirname "$(command -v mpicc)")/.." && pwd)

printf '#!/bin/sh\nprintf "%%s\\n" "$@"\n' >compiler
chmod +x compiler
WEFT_CC='./compiler first' exits 0 mpicc -c 'a file.c' '-DTEXT="$x *"' ''
prints first "-I$prefix/include" -c 'a file.c' '-DTEXT="$x *"' ''
WEFT_CC=./compiler exits 0 mpicc --version
prints "-I$prefix/include" --version
WEFT_CC=./compiler exits 0 mpicc '-Ia place' 'a "file".c'
mv out direct
eval "$(WEFT_CC=./compiler mpicc -show '-Ia place' 'a "file".c')" | diff direct -
answers() { # QUESTION ANSWER
    WEFT_CC='a compiler' exits 0 mpicc "$1"
    prints "$2"
}
for question in -showme:compile --showme:compile -show-compile-info; do answers "$question" "-I$prefix/include"; done
for question in -showme:link -show-link-info; do
    answers "$question" "-L$prefix/lib -Wl,-rpath,$prefix/lib -lmpi_abi -lweft"
done
answers -compile-info "a compiler -I$prefix/include"
answers -showme:command 'a compiler'
answers -showme:incdirs "$prefix/include"
answers -showme:libdirs "$prefix/lib"
answers -showme:libs 'mpi_abi weft'
WEFT_CC=false exits 0 mpicc -cc=./compiler -c a.c
prints "-I$prefix/include" -c a.c
WEFT_CXX=./compiler exits 0 mpicxx -c a.cpp
prints "-I$prefix/include" -c a.cpp
exits 2 mpicc -showme:everything
WEFT_CC=false exits 1 mpicc a.c

cat >'a program.c' <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <weft.h>

int main(void)
{
    Dl_info heap, objects = {0};
    char *memory;
    MPI_Init(NULL, NULL);
    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &memory);
    memset(memory, 1, 1 << 20);
    MPI_Free_mem(memory);
    dladdr(dlsym(RTLD_DEFAULT, "malloc"), &heap);
    dladdr(dlsym(RTLD_DEFAULT, "_Znwm"), &objects);
    if (objects.dli_fname && strstr(objects.dli_fname, "jemalloc")) puts("operator new from jemalloc");
    printf("malloc from %.6s, jemalloc %s\n", basename(heap.dli_fname),
           dlopen("libjemalloc.so.2", RTLD_NOW | RTLD_NOLOAD) ? "loaded" : "absent");
    return MPI_Finalize();
}
END

case $(ldd "$prefix/lib/libweft.so") in
*libasan*)
    mpicc -fsanitize=address,undefined 'a program.c' -o program
    exits 0 ./program
    prints 'malloc from libasa, jemalloc absent'
    exit
    ;;
*libtsan*) exit ;;
esac

read -ra from_pkg_config < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs weft-mpi)
read -ra from_showme < <(mpicc -showme:link)
mpicc -c 'a program.c' -o program.o
mpicc program.o -o wrapped
cc 'a program.c' "${from_pkg_config[@]}" -o configured
cc program.o "${from_showme[@]}" -o shown
cc program.o -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lmpi_abi -o bare
for command in ./wrapped 'mpiexec ./configured' 'mpiexec ./shown' 'mpiexec ./bare'; do
    # shellcheck disable=SC2086
    exits 0 $command
    prints 'malloc from libc.s, jemalloc loaded'
done
for program in ./configured ./shown ./bare; do exits 0 "$program"; done
