#!/usr/bin/env bash
# Usage: bench_trace
#
# Times whole runs of a program: alone, under Valgrind's Memcheck, and under phasm trace. Each time
# is the best of three.
set -euo pipefail

bin=$(dirname "$(readlink -f "$0")")

milliseconds() {
    local best=0 start took
    for _ in 1 2 3; do
        start=$(date +%s%N)
        "$@" >/dev/null
        took=$((($(date +%s%N) - start) / 1000000 + 1))
        ((best > 0 && best < took)) || best=$took
    done
    echo "$best"
}

echo "| Function | Calls | Alone, ms | Memcheck, ms | phasm trace, ms |"
echo "|---|--:|--:|--:|--:|"
for case in "tiny 1" "tiny 200000" "orbit 2000" "stream 5000"; do
    read -r function calls <<<"$case"
    program=("$bin/bench_trace_subject" "$function" "$calls")
    echo "| $function | $calls | $(milliseconds "${program[@]}")" \
        "| $(milliseconds valgrind --quiet "${program[@]}")" \
        "| $(milliseconds "$bin/phasm" trace "$function" --json -- "${program[@]}") |"
done
