#!/usr/bin/env bash
# With no setting, jobs and clients find their way on hosts with interfaces that lead nowhere, or to the wrong host.
# programs: outage other_job
source "$(dirname "$0")/../network.bash"
is_published() { [ -n "$(weft names)" ]; }

# Ranks 0 and 1 on different hosts share one connection, however many addresses they have.
job_works() { # [CONNECTIONS]
    stage srun "${RANKS:-6}" all
    local pid
    pid=$(cat ready.0)
    [ -z "${1:-}" ] || (($(ss -N n1 -Htnp not dst 127.0.0.1 | grep -c "pid=$pid,") == $1)) || fail "$(ss -N n1 -tnp)"
    ends_well
}

clients_work() { # SERVER CLIENT
    on "$1" mpiexec -n 2 "$PROGRAMS/other_job" server &
    eventually is_published
    [[ $(weft names | cut -f 3) =~ ^[[:graph:]]{1,255}$ ]] || fail 'the port is not one short word'
    exits 0 on "$2" mpiexec -n 2 "$PROGRAMS/other_job" client
    wait $!
}

both_work() { use_slurm && job_works && clients_work n1 n2; }

well_known() {
    hosts 2
    for host in n1 n2; do
        decoy $host bridge docker0 172.17.0.1/16
        decoy $host bridge virbr0 192.168.122.1/24
        decoy $host veth vmnet8 172.16.1.1/24
        decoy $host veth tun0 "10.8.0.${host#n}/24"
        ip -n $host route add default dev tun0
    done
    use_slurm
    job_works
    RANKS=2 WEFT_TIMEOUT=600 job_works 1
    clients_work n1 n2
    WEFT_PROVIDER=tcp job_works
}

# The real interface becomes the last.
innocent_names() {
    hosts 3
    for number in 1 2 3; do
        decoy n$number veth eno1 192.168.1.10/24
        decoy n$number veth eno2 10.8.0.$number/24 fd08::$number/64
        decoy n$number veth eno3 10.9.$number.1/24
        printf '%s\n' 'address flush dev eth0' 'link add zlan up link eth0 type macvlan' \
            "address add 10.77.0.$number/24 dev zlan" 'route add default dev eno3' | ip -n n$number -batch -
    done
    both_work
}

more_than_a_card_holds() {
    hosts 2
    for host in n1 n2; do
        for number in {1..16}; do decoy $host bridge "net$number" "172.$((15 + number)).0.1/16"; done
    done
    both_work
}

one_tidy_host() {
    hosts 2
    decoy n1 veth eno1 192.168.1.10/24 fd08::1/64
    both_work
    clients_work n2 n1
}

# The launchers need IPv4, so the job is told to leave that alone, and only the clients have none at all.
ipv6() {
    hosts 3
    for number in 1 2 3; do ip -n n$number address add fd77::$number/64 dev eth0 nodad; done
    use_slurm
    WEFT_IFACE=^0.0.0.0/0 job_works
    for host in n1 n2; do ip -n $host -4 address flush dev eth0; done
    clients_work n1 n2
    clients_work n1 n3
    for host in n1 n2; do decoy $host bridge docker0 172.17.0.1/16; done
    clients_work n1 n2
    clients_work n3 n2
}

# n2's first address leads from n1 to n3, where other processes listen on the very same ports.
wrong_process() {
    hosts 3
    printf '%s\n' 'address flush dev eth0' 'address add 10.66.0.2/32 dev eth0' 'address add 10.77.0.2/24 dev eth0' |
        ip -n n2 -batch -
    ip -n n1 address add 10.66.0.1/24 dev eth0
    ip -n n3 address add 10.66.0.2/24 dev eth0
    ip -n n1 neighbour add 10.66.0.2 dev eth0 lladdr "$(on n3 cat /sys/class/net/eth0/address)"
    firewall n3 'ip daddr 10.66.0.2 tcp flags syn counter'
    for number in 1 2 3 4 5 6; do
        WEFT_NAME_DIR=$PWD/other$number WEFT_PORT_RANGE=20000-20011 on n3 "$PROGRAMS/other_job" server &
        WEFT_NAME_DIR=$PWD/other$number eventually is_published
    done
    WEFT_PORT_RANGE=20000-20011 clients_work n2 n1
    [[ $(on n3 nft list ruleset) =~ packets\ [1-9] ]] || fail 'nobody tried the wrong address'
}

trial() { "$1"; }
side_by_side trial well_known innocent_names more_than_a_card_holds one_tidy_host ipv6 wrong_process
