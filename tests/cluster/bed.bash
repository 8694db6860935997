# shellcheck shell=bash
# What the cases use to make a cluster. They run under `isolate`, so they need neither unique names nor cleaning up.
#
#   hosts COUNT            makes n1, n2...: each has eth0 at 10.77.0.N/24, plugged into the port to-nN of a bridge.
#                          `ip -n n1 ...` changes a host, `ip link set to-n1 down` pulls its cable, and
#                          $BED/hosts is everyone's /etc/hosts.
#   on HOST COMMAND...     runs a command there. `ssh HOST COMMAND` works too.
#   use_prterun            puts prterun and mpirun.openmpi5 on the PATH, or skips the case
#   use_slurm              starts Slurm on all hosts, with $SLOTS (8) CPUs each
#   across LAUNCHER N COMMAND...
#                          runs N ranks from n1, dealt to the hosts in turn, with the WEFT_ variables that are set.
#                          LAUNCHER is prterun, srun, mpirun.openmpi or mpirun.openmpi5.
#
# The assertions of tests/commands/expect.bash are here too.
source "$(dirname "${BASH_SOURCE[0]}")/../commands/expect.bash"
[ -d "${BED:-}" ] || fail "cases run under tests/cluster/isolate"

export {PRTE,OMPI}_ALLOW_RUN_AS_ROOT{,_CONFIRM}=1
SLOTS=${SLOTS:-8}
all_hosts=()

add_host() { # NUMBER
    local host=n$1
    mkdir -p "$BED/$host"
    mkdir -m 1777 "$BED/$host/tmp"
    touch "$BED/$host/uts"
    unshare --uts="$BED/$host/uts" hostname "$host"
    ip netns add "$host"
    ip link add "to-$host" up master switch type veth peer name eth0 netns "$host"
    printf '%s\n' "address add 10.77.0.$1/24 dev eth0" 'link set eth0 up' 'link set lo up' | ip -n "$host" -batch -
    echo "10.77.0.$1 $host" >>"$BED/hosts"
    all_hosts+=("$host")
}

is_plugged_in() { [[ $(ip -n "$1" link show eth0) = *'state UP'* && $(bridge link show dev "to-$1") = *forwarding* ]]; }

hosts() {
    local number host
    for ((number = 1; number <= $1; number++)); do add_host $number; done
    for host in "${all_hosts[@]}"; do eventually is_plugged_in "$host"; done
}

# All hosts, between commas, each followed by SUFFIX.
host_list() { # [SUFFIX]
    local IFS=,
    echo "${all_hosts[*]/%/${1:-}}"
}

use_prterun() {
    local tools=$BED_CACHE/conda/bin
    [ -x "$tools/prterun" ] || { echo "prterun comes from conda-forge, which needs micromamba" && exit 77; }
    mkdir -p "$BED/bin"
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$tools/mpirun" >"$BED/bin/mpirun.openmpi5"
    chmod +x "$BED/bin/mpirun.openmpi5"
    ln -sf "$tools"/{prterun,prted,prte,prun,pterm} "$BED/bin"
    PATH=$BED/bin:$PATH
}

slurm_configuration() {
    local host
    cat <<END
ClusterName=bed
SlurmctldHost=n1
SlurmUser=root
AuthInfo=socket=$BED/munge.socket
StateSaveLocation=$BED/state
SlurmctldPidFile=$BED/slurmctld.pid
SlurmdPidFile=$BED/%n/slurmd.pid
SlurmdSpoolDir=$BED/%n/spool
SlurmdLogFile=$BED/%n/slurmd.log
TmpFS=$BED/%n/tmp
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MessageTimeout=60
ReturnToService=2
MailProg=/bin/true
PartitionName=all Nodes=ALL Default=YES State=UP
END
    for host in "${all_hosts[@]}"; do echo "NodeName=$host CPUs=$SLOTS"; done
}

is_listening() { [ -n "$(ss -N "$1" -Hltn sport = "$2")" ]; } # HOST PORT
slurm_is_idle() { [ "$(on n1 sinfo --noheader --format '%t %D')" = "idle ${#all_hosts[@]}" ]; }

use_slurm() {
    local host
    export SLURM_CONF=$BED/slurm.conf
    slurm_configuration >"$SLURM_CONF"
    echo CgroupPlugin=cgroup/v1 >"$BED/cgroup.conf" # A host's /sys has no cgroups to detect.
    mungekey --create --keyfile "$BED/munge.key"
    munged --force --origin 127.0.0.1 --key-file "$BED/munge.key" --socket "$BED/munge.socket" --pid-file "$BED/munge.pid" \
        --seed-file "$BED/munge.seed" --log-file "$BED/munge.log"
    on n1 slurmctld -c -L "$BED/slurmctld.log"
    eventually is_listening n1 6817
    for host in "${all_hosts[@]}"; do on "$host" slurmd -N "$host"; done
    eventually slurm_is_idle
}

across() {
    local name options=(--host "$(host_list ":$SLOTS")" --map-by node --bind-to none)
    for name in "${!WEFT_@}" LSAN_OPTIONS; do [ -z "${!name+set}" ] || options+=(-x "$name"); done
    case $1 in
    srun) options=(--mpi=pmix --ntasks-per-node $((($2 - 1) / ${#all_hosts[@]} + 1)) --distribution cyclic) ;;
    mpirun.openmpi) options+=(--mca plm_rsh_agent ssh) ;;
    esac
    on n1 "$1" "${options[@]}" -n "${@:2}"
}
