# shellcheck shell=bash disable=SC2154,SC2016
# What only shows on many ranks: the grid, whole and with a short row, and the counts of messages, bytes and opens.

# agrees RANKS COMMAND...: with one rank.
agrees() { "${@:2}" -o one && limited "${launch[@]}" "$1" "${@:2}" -o many && cmp one many; }

# counts_hold RANKS PERCENT: the limits on messages are for 64 ranks, and more ranks get so many per cent of them.
counts_hold() {
    limited "${launch[@]}" "$1" pagerank u.txt --iterations 1 -o many --report first.json &&
        agrees "$1" pagerank u.txt --iterations 21 --digits 6 --report later.json && python3 - "$1" "$2" <<'END'
import json, sys

ranks, share = int(sys.argv[1]), int(sys.argv[2]) / 100
first, later = (json.load(open(name)) for name in ("first.json", "later.json"))
step = (later["busiest_rank"]["solve"]["messages"] - first["busiest_rank"]["solve"]["messages"]) / 20
others = [phase for name, phase in first["busiest_rank"].items() if name != "solve"]
messages = sum(phase["messages"] for phase in others)
sent = first["exchange"]["build_bytes"] + first["exchange"]["write_bytes"]
print(f"{messages} messages and {sent / first['edges']:.1f} bytes an edge to load and write, and {step} messages a step")
sys.exit(messages > 600 * share or step > 25 * share or (ranks == 64 and sent > 30 * first["edges"]))
END
}

parts_are_opened_sparingly() {
    local ranks=16 parts=2000
    mkdir parts && split -n "l/$parts" -a 4 u.txt parts/ && pagerank u.txt --digits 6 -o one || return
    limited "${launch[@]}" "$ranks" sh -c 'exec strace -f --seccomp-bpf -e trace=openat -o opens$PMIX_RANK "$@"' sh \
        pagerank parts --digits 6 -o many && cmp one many || return
    local most_of_a_part of_rank_0
    most_of_a_part=$(cat opens* | grep -o '"parts/[a-z]*"' | sort | uniq -c | sort -rn | awk 'NR == 1 {print $1}')
    of_rank_0=$(grep -c '"parts/[a-z]' opens0)
    echo "no part is opened more than $most_of_a_part times, and rank 0 makes $of_rank_0 opens"
    ((most_of_a_part <= 3 && of_rank_0 <= 2 * parts / ranks))
}

on_many_ranks() {
    install_packages python3 strace
    build_commands
    launch=(mpirun --bind-to none -n)
    start_checks "$(mpirun --version | head -1), on many ranks" "$root/build/bin"
    barge generate uniform --scale 16 --quiet -o u.txt
    barge generate kron --scale 15 --quiet | sed 's/^/v/; s/ / v/' >named.txt
    check "64 ranks agree with one, in few messages and bytes" counts_hold 64 100 && tail -1 log
    check "128 ranks agree with one, in few more messages" counts_hold 128 160 && tail -1 log
    check "2,000 parts on 16 ranks are opened sparingly" parts_are_opened_sparingly && tail -1 log
    check "61 ranks agree on PageRank" agrees 61 pagerank u.txt --digits 6 --tol 1e-13
    check "61 ranks agree on a skewed graph of names" agrees 61 pagerank named.txt --no-header --digits 6 --tol 1e-13
    check "61 ranks agree on a search" agrees 61 barge bfs u.txt --root 0
    check "61 ranks agree on labels" agrees 61 barge cdlp named.txt --no-header
    # Every rank relays for its row, and rank 7 also for the short last one.
    check "a stopped relay ends the job, and is named" a_lost_rank_ends_the_job STOP 61 7 u.txt
    check "a killed relay ends the job" a_lost_rank_ends_the_job KILL 61 7 u.txt
    return "$failures"
}
