# shellcheck shell=bash
# Runs tests, $AT_ONCE at a time and for $LIMIT seconds at most, each in an empty folder. Status 77 means skipped.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
touch "$scratch/verdicts"
started=0
unset SLURM_JOB_ID # Or mpiexec would hand the tests to srun.
# With glibc 2.25 and later, gcc 12's sanitizer can misjudge where a loaded library's thread-local data lies, and crash.
export LSAN_OPTIONS=print_suppressions=0 ASAN_OPTIONS=intercept_tls_get_addr=0

attempt() { # FOLDER LABEL COMMAND...
    local folder=$1 label=$2 begun=$SECONDS verdict
    shift 2
    mkdir "$folder" && cd "$folder" || return
    WEFT_NAME_DIR=$folder/names timeout --kill-after 5 "$LIMIT" "$@" </dev/null >"$folder.log" 2>&1
    case $? in
    0) verdict=passed ;;
    77) verdict=skipped ;;
    124) verdict=failed label+=' (out of time)' ;;
    *) verdict=failed ;;
    esac
    echo "$verdict" >>"$scratch/verdicts"
    printf '%-8s%3d s  %s\n' "$verdict" $((SECONDS - begun)) "$label"
    [ "$verdict" = passed ] || tail -n 40 "$folder.log" | sed 's/^/    /'
}

start() { # LABEL COMMAND...
    ((started++ < AT_ONCE)) || wait -n
    attempt "$scratch/$started" "$@" &
}

count() { grep -cx "$1" "$scratch/verdicts"; }

conclude() {
    wait
    echo "$(count passed) passed, $(count failed) failed, $(count skipped) skipped"
    (($(count passed) + $(count skipped) == started))
}
