#!/usr/bin/env bash
# Lists of hosts, and who is given the job. The launchers here only show their lists; tests/cluster has the real ones.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
mkdir stand-ins
cat >stand-ins/prterun <<'END'
#!/bin/sh
echo "$@" >command
cat "$(sed -n 's/.*--hostfile \([^ ]*\).*/\1/p' command)" >slots
xargs <"$(sed 's/.*seq:file=\([^:]*\).*/\1/' command)"
END
printf '#!/bin/sh\necho srun "$@"\n' >stand-ins/srun
chmod +x stand-ins/*
mpiexec=$(command -v mpiexec)
PATH=$PWD/stand-ins:$PATH

deals() { # HOSTS ARGUMENT...
    exits 0 mpiexec "${@:2}" true
    prints "$1"
}
deals 'a b' --host a,b
deals 'a a b' -H a:2 -H b
deals 'a a b a a' -hosts a:2,b -n 5
deals 'a b a a' --host a:3,b --map-by node
deals 'a a b b' --host a,b,A -ppn 2
deals 'a a b' --host a,b --map-by ppr:2:node -n 3
deals 'a b b' -host a true : -host b -n 2
deals 'a b c' -hosts a,b,c true : -n 2
deals "$(uname -n) b $(uname -n)" --host localhost,b,127.0.0.1
deals 'fd00::1 10.0.0.2 10.0.0.2' --host fd00::1,10.0.0.2:2
deals a --host a:2,me@b:3 -n 1
[ "$(xargs <slots)" = 'a slots=2 me@b slots=3' ] || fail 'hosts without ranks are lost to spawn'
deals a --host a -x SECRET=hidden -env OTHER hidden
grep -q hidden command && fail 'values are on the command line'

reads() { # HOSTS TEXT [ARGUMENT...]
    printf '%b' "$2" >file
    deals "$1" --hostfile file "${@:3}"
}
reads 'a a b' 'a slots=2\nb slots=1\n'
reads 'a a b' 'a:2\nb:1'
reads 'a a b' 'a\na\nb\n'
reads 'a a b' '\xef\xbb\xbf# Rack 1, café\r\n\r\n\ta  SLOTS = 2 \t# the big one\r\n#c\r\nb#\r\n  \r\n'
reads 'a a b' 'a : 2\rb\r'
reads 'a b' '\xff\xfea\0\r\0\n\0b\0'
reads 'a b' '\xfe\xff\0a\0\n\0b'
reads 'a a b' 'head slots=0\na cpu=2\nb count=1 user=me\n'
reads 'a a b' 'a max_slots=2\nb'
reads 'a b a b b' 'a slots=1 max-slots=2\nb' -n 5
reads 'a a b' 'a:2 binding=user:0,1 ifhn=a-ib\nb'
says 'ifhn= and binding= are ignored'
reads 'c a' 'a\nb\n' -host c true :
deals 'a b' -machinefile <(printf 'a\nb\n')
seq -f 'node%.0f.cluster.example.org:64' 1600 >file
exits 0 mpiexec -f file true
[ "$(wc -w <out)" = 102400 ] || fail 'ranks are missing'

refuses() { # MESSAGE TEXT [ARGUMENT...]
    printf '%b' "$2" >file
    exits 2 mpiexec -f file "${@:3}" true
    says "$1"
}
refuses "file, line 3: 'two' is not a number of slots" 'a\r\n\r\nb slots=two\r\n'
refuses "line 1: '-1' is not a number of slots" 'a:-1'
refuses "line 1: '' is not a number of slots" 'a:'
refuses "line 1: a host takes .* not 'slot='" 'a slot=2'
refuses "line 2: 'slots=2' must follow a host" 'a\nslots=2'
for name in 4 -oProxyCommand 'n\[1-4\]' 'a;b'; do refuses "'$name' is not a host's name" "a ${name//\\/}"; done
refuses 'file names no host' '# Nothing\n\n'
refuses 'max_slots leave no room for rank 2' 'a max_slots=2' -n 3
exits 2 mpiexec -f missing true
says 'cannot read missing: No such file'
exits 2 mpiexec -f . true
says 'cannot read .: Is a directory'
exits 127 env PATH=/nowhere "$mpiexec" --host localhost,far true
says 'cannot start true on far: .*prterun.* not in PATH'

# A list that names only this host needs no other launcher.
printf 'localhost slots=2\n%s\n' "$(uname -n)" >file
exits 0 mpiexec -f file printenv PMIX_RANK
prints 0 1 2

export SLURM_JOB_ID=7 SLURM_JOB_CPUS_PER_NODE='4(x2),2' SLURM_TASKS_PER_NODE='2(x2),1'
steps() { # OPTIONS ARGUMENT...
    exits 0 mpiexec "${@:2}" true
    grep -qE -e "^srun --mpi=pmix .*$1 /" out || fail "expected srun $1"
}
steps --ntasks=5
SLURM_NTASKS=3 steps --ntasks=3
steps '--ntasks=2 --nodes=2 --distribution=block' -n 2
steps '--ntasks=11 --nodes=3 --distribution=cyclic --overcommit' -n 11 --map-by node
steps '--ntasks=6 .*--ntasks-per-node=2.*' -ppn 2
SLURM_STEP_ID=0 steps '--overlap --label --cpu-bind=none' -l --bind-to core
exits 127 env PATH=/nowhere "$mpiexec" true
says 'srun, which is not in PATH'

stays() { # COMMAND...
    exits 0 "$@" /bin/echo here
    prints here
}
stays mpiexec --host localhost
stays env SLURM_STEP_NUM_TASKS=2 mpiexec
stays mpiexec --host localhost mpiexec
stays env PATH=/nowhere SLURM_JOB_CPUS_PER_NODE=4 "$mpiexec"
