# shellcheck shell=bash
# What the cases about networks share, on top of bed.bash.
source "$(dirname "${BASH_SOURCE[0]}")/bed.bash"

# Runs "FUNCTION ARGUMENT" for each argument at once, each in a bed of its own. It is the last line of a case.
side_by_side() { # FUNCTION ARGUMENT...
    local argument pids=() failed=0
    if [ -n "${BED_PART:-}" ]; then
        "$1" "$BED_PART"
        return
    fi
    for argument in "${@:2}"; do
        mkdir "$argument"
        (cd "$argument" && BED_PART=$argument WEFT_NAME_DIR=$PWD/names "$(dirname "${BASH_SOURCE[0]}")/isolate" \
            bash "$0" >log 2>&1 || ! sed "s/^/$argument: /" log) &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid" || failed=1; done
    return $failed
}

# Gives a host an interface that is up and leads nowhere. KIND is bridge, or veth, which looks like any Ethernet.
decoy() { # HOST KIND NAME ADDRESS...
    local address
    {
        if [ "$2" = bridge ]; then
            printf '%s\n' "link add $3 type bridge" "link add $3-port up master $3 type veth peer name $3-end"
        else
            echo "link add $3 type veth peer name $3-end"
        fi
        echo "link set $3-end up"
        for address in "${@:4}"; do echo "address add $address dev $3$([[ $address != *:* ]] || echo ' nodad')"; done
        echo "link set $3 up"
    } | ip -n "$1" -batch -
    eventually has_carrier "$1" "$3"
}

has_carrier() { [[ $(ip -n "$1" link show "$2") =~ state\ (UP|UNKNOWN) ]]; } # HOST NAME

# Replaces the rules for what comes into a host.
firewall() { # HOST RULE...
    printf '%s\n' 'flush ruleset' 'table inet wall { chain in { type filter hook input priority 0;' "${@:2}" '}; }' |
        on "$1" nft -f -
}

# Starts tests/jobs/outage in the background, and returns when its ranks are ready to go.
stage() { # LAUNCHER RANKS SCENE...
    rm -f ready.* done.* go mended
    ranks=$2
    across "$1" "$2" "$PROGRAMS/outage" "${@:3}" >out 2>err &
    job=$!
    await_ranks ready
}

await_ranks() { # STEM [RANK...]
    local rank limit=$((SECONDS + 120))
    for rank in $(if (($# > 1)); then echo "${@:2}"; else seq 0 $((ranks - 1)); fi); do
        until [ -f "$1.$rank" ]; do
            ((SECONDS < limit)) || fail "rank $rank is not $1"
            kill -0 "$job" || [ -f "$1.$rank" ] || fail "the job has ended, and rank $rank is not $1"
            sleep 0.2
        done
    done
}

# The job that was staged ends, and all its scenes have ended well.
ends_well() {
    touch go mended
    wait "$job" || fail "the job failed: $(cat done.*)"
    await_ranks 'done'
    ! grep -v ' ok$' done.* || fail 'a rank met an error'
}
