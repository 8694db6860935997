#!/usr/bin/env bash
# Programs that were linked to another MPI get Weft, or a clear refusal. Other programs notice nothing.
. "$(dirname "$0")/expect.bash"
prefix=$(cd "$(dirname "$(command -v mpicc)")/.." && pwd -P)
read -ra flags <<<"${CFLAGS:-}"
mkdir other

cat >other.c <<'END'
int MPI_Init(void) { return 1; }
int MPI_Comm_size(void), MPI_Comm_get_parent(void), MPI_Comm_spawn(void), MPI_Comm_disconnect(void), MPI_Finalize(void);
#define SAME(name) int name(void) __attribute__((alias("MPI_Init")));
SAME(MPI_Comm_size) SAME(MPI_Comm_get_parent) SAME(MPI_Comm_spawn) SAME(MPI_Comm_disconnect) SAME(MPI_Finalize)
END
cat >program.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(int count, char **words) {
    int size;
    MPI_Comm other;
    if (MPI_Init(0, 0)) return 3;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_parent(&other);
    printf("%s of %d\n", other == MPI_COMM_NULL ? "one" : "worker", size);
    if (count > 1) MPI_Comm_spawn(words[1], 0, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    if (other != MPI_COMM_NULL) MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
END
cat >opener.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i], RTLD_NOW);
        puts(!library ? "none" : dlsym(library, "weft_init") ? "Weft" : "other");
    }
}
END
cc "${flags[@]}" opener.c -o opener
cc "${flags[@]}" -I"$prefix/lib/weft/mpich/include" -c program.c -o mpich.o
cc "${flags[@]}" -I"$prefix/include" -c program.c -o standard.o

link() { # PROGRAM OBJECT SONAME. With an RPATH, which beats LD_LIBRARY_PATH.
    cc -shared -fPIC -Wl,-soname,"$3" other.c -o "other/$3"
    cc "${flags[@]}" "$2" "other/$3" -Wl,--disable-new-dtags,-z,now,-rpath,"$PWD/other" -o "$1"
}
link conda mpich.o libmpi.so.12
link debian mpich.o libmpich.so.12
link wheel mpich.o libmpi-1f0c3a9b.so.12.4.3
link standard standard.o libmpi_abi.so.1
link open standard.o libmpi.so.40
ln -s libmpi.so.40 other/libmpi.so

exits 3 ./conda
printf '#!/bin/sh\n./conda\n' >script && chmod +x script
exits 0 mpiexec ./conda : ./debian : ./wheel : ./standard : ./script
prints 'one of 5'{,,,,}
[ ! -s err ] || fail 'expected no message'
exits 0 mpiexec ./conda ./debian
prints 'one of 1' 'worker of 2'{,}
exits 0 mpiexec ./opener "$PWD/other/libmpi.so.12" libmpi.so libmpi_abi.so.1 libm.so.6 /nowhere/libmpi.so.40
prints Weft Weft Weft other none

refusal='^weft: .* loads .*/libmpi.so.40, which is Open MPI'
exits 127 mpiexec ./open
says "$refusal"
for name in libmpi.so.40 libmpi.so; do
    exits 127 mpiexec ./opener "$PWD/other/$name"
    says "$refusal"
done

echo 'int puts(const char *); int main(void) { return puts("**inittwice"); }' | cc -xc -s - -o static-mpich
exits 127 mpiexec -n 2 ./static-mpich
says 'cannot start ./static-mpich: it has MPICH linked in statically'

# With no launcher: a parent built by mpicc needs no settings for its workers, and another needs those of `weft env`.
mpicc "${flags[@]}" program.c -o ours
exits 0 ./ours ./conda
prints 'one of 1' 'worker of 2'{,}
# shellcheck disable=SC2016
exits 0 sh -c 'eval $(weft env) && ./conda ./debian'
prints 'one of 1' 'worker of 2'{,}

# It keeps what is set, whatever that holds, and adds nothing a second time.
odd="a 'b' \$(touch ran) \\;\"*"
tunables=glibc.rtld.optional_static_tls=9000:unknown=$odd
audit=$prefix/lib/weft/libweft-audit.so
# shellcheck disable=SC2016
exits 0 sh -c 'export LD_AUDIT="$1:/old/libweft-audit.so" GLIBC_TUNABLES="$2"; eval "$(weft env)"; eval "$(weft env)"
    printenv LD_AUDIT GLIBC_TUNABLES' - "$odd" "$tunables"
prints "$odd:$audit" "$tunables"
[ ! -e ran ] || fail 'a value was run as a command'
exits 2 weft env surplus

# Static thread-local data of any size still loads.
echo '__attribute__((tls_model("initial-exec"))) __thread char big[300000]; int touch(void) { return ++big[299999]; }' |
    cc -shared -fPIC -xc - -o libbig.so
echo 'int touch(void), puts(const char *); int main(int n, char **w) { return puts(w[n - 1]) < 0 || touch() != 1; }' |
    cc -xc - -L. -lbig -Wl,-rpath,"$PWD" -o big
exits 0 mpiexec ./big 'two words'
prints 'two words'

# The loader sends every call through an audit library that has one of these.
! nm -D --defined-only "$audit" | grep -E 'plt|symbind' || fail 'it hooks calls'
[[ $(uname -m) != @(x86_64|aarch64) ]] || ! readelf -d "$audit" | grep NEEDED || fail 'a second libc misleads valgrind'
