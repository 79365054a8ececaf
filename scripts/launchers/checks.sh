# shellcheck shell=bash disable=SC2016
# The checks that hold under any launcher. `launch` is its command, up to where the number of ranks goes.

launch=()
failures=0
seconds_per_job=300
long_job=(g.txt --iterations 20000 --damping 0.9999 --digits 5 -o out --checkpoint saved --checkpoint-every 0.01)

# start_checks TITLE FOLDER_OF_THE_COMMANDS: moves to a scratch folder, with a graph and its tables from one rank.
start_checks() {
    echo "== $1"
    PATH=$2:$PATH
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" || exit
    barge generate grid --scale 10 --quiet -o g.txt
    pagerank g.txt --digits 5 --quiet -o expected
    pagerank "${long_job[@]}" --quiet && mv out expected-long
}

# check TITLE COMMAND...: shows what the command printed only if it fails.
check() {
    if "${@:2}" >log 2>&1 </dev/null; then
        echo "ok      $1"
    else
        echo "FAILED  $1"
        sed 's/^/        /' log
        failures=$((failures + 1))
    fi
}

limited() { timeout --kill-after 10 "$seconds_per_job" "$@"; }

# wait_for COMMAND...: until it succeeds, or the job is over.
wait_for() {
    until "$@"; do
        kill -0 "$job" || return
        sleep 0.02
    done
}

# start RANKS ARGUMENT...: starts pagerank as $job, with the launcher's process id in `launcher` and rank R's in `pidR`.
start() {
    rm -f pid* launcher
    limited sh -c 'echo $$ >launcher; exec "$@"' sh "${launch[@]}" "$1" \
        sh -c 'echo $$ >pid${PMIX_RANK:-$PMI_RANK}; exec pagerank "$@"' sh "${@:2}" 2>messages &
    job=$!
}

# Waits for $job, which must fail before its time is up, and leave no rank running.
ends_in_failure() {
    local code=0 file
    wait "$job" || code=$?
    cat messages
    ((code != 0 && code != 124)) || return
    for file in pid*; do
        timeout 10 tail --pid "$(cat "$file")" --sleep-interval 0.05 -f /dev/null || return
    done
}

# gives_the_table LAUNCHER...: for three ranks.
gives_the_table() {
    limited "$@" pagerank g.txt --digits 5 -o table --report report && cmp table expected && grep -q '"ranks": 3' report
}

prints_the_table() { limited "${launch[@]}" 3 pagerank g.txt --digits 5 --quiet | cmp - expected; }

# is_refused REASON LAUNCHER...
is_refused() {
    rm -f table
    ! limited "${@:2}" pagerank g.txt -o table 2>messages && grep -F -- "$1" messages && [[ ! -e table ]]
}

names_bad_input_once() {
    local code=0
    limited "${launch[@]}" 3 pagerank missing.txt 2>messages || code=$?
    cat messages
    ((code == 3)) && [[ $(grep -c '^pagerank: .*missing.txt' messages) == 1 ]]
}

# Some launchers damage standard input, so Barge may refuse it, but must never rank something else.
reads_or_refuses_standard_input() {
    if limited "${launch[@]}" 3 pagerank - --digits 5 -o table <g.txt 2>messages; then
        cmp table expected
    else
        grep '^pagerank: .*standard input' messages
    fi
}

# a_lost_rank_ends_the_job SIGNAL RANKS VICTIM INPUT
a_lost_rank_ends_the_job() {
    rm -f saved
    echo older >out
    start "$2" "$4" --iterations 1000000000 -o out --checkpoint saved --checkpoint-every 0.01 --timeout 10
    wait_for test -e saved && kill "-$1" "$(cat "pid$3")" && ends_in_failure && [[ $(cat out) == older ]] || return
    [[ $1 == KILL ]] || grep "^pagerank: rank $3 .* has been silent" messages
}

resumes() {
    limited "${launch[@]}" 2 pagerank "${long_job[@]}" 2>messages && grep 'Resumed from' messages &&
        cmp out expected-long && [[ ! -e saved ]]
}

# resumes_after SIGNAL WHOM [saves]: the second names files of process ids. With the third, the signal causes a save.
resumes_after() {
    rm -f saved out
    start 3 "${long_job[@]}"
    wait_for test -e saved || return
    # shellcheck disable=SC2046,SC2086
    kill "-$1" $(cat $2)
    ends_in_failure && [[ ! -e out ]] || return
    [[ -z ${3:-} ]] || grep 'which is saved in' messages || return
    resumes
}

check_any_launcher() {
    check "three ranks write one rank's table" gives_the_table "${launch[@]}" 3
    check "three ranks print it" prints_the_table
    check "bad input gives one message and exit code 3" names_bad_input_once
    check "standard input is read whole, or refused" reads_or_refuses_standard_input
    check "a stopped rank ends the job, and is named" a_lost_rank_ends_the_job STOP 3 1 g.txt
    check "a killed rank ends the job" a_lost_rank_ends_the_job KILL 3 2 g.txt
    check "SIGUSR1 to the launcher saves, and two ranks resume" resumes_after USR1 launcher saves
    check "SIGTERM to one rank saves, and two ranks resume" resumes_after TERM pid1 saves
    check "after SIGTERM to the launcher, two ranks resume" resumes_after TERM launcher
    check "after SIGKILL to all ranks, two ranks resume" resumes_after KILL 'pid*'
}
