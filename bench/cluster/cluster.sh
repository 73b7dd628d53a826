#!/usr/bin/env bash
# Usage: bench_cluster [RANKS [LAYERSxWIDTH:STEPS...]]
#
# Times the whole of `phasm train`, alone and under mpirun, for the same steps on the same captures
# of the refraction example. The example then judges each model on fresh inputs. The last column is
# the CPU time of the busiest process, which includes some of its waiting.
set -euo pipefail

build=$(dirname "$(dirname "$(readlink -f "$0")")")
program=$build/examples/bin/refraction
ranks=${1:-2}
trainings=("${@:2}")
((${#trainings[@]} > 0)) || trainings=(3x32:5000 4x256:700 3x256:2500 5x256:2500)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export PHASM_DIR=$folder LC_ALL=C
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm=isolated \
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader

# Prints what follows the label in the run's output, up to a space or a semicolon.
figure() {
    sed -n "s/.*$1\([^ ;]*\).*/\1/p" "$folder/run" | head -n 1
}

# train LAYERS WIDTH STEPS [LAUNCHER...] prints its seconds, and those of the busiest process.
train() {
    local started=$EPOCHREALTIME
    rm -f "$folder"/cpu-*
    # shellcheck disable=SC2016
    "${@:4}" bash -c 'TIMEFORMAT="%U %S"; { time "$@" 2>&3; } 3>&2 2>"$PHASM_DIR/cpu-$$"' bash \
        "$build/bin/phasm" train --quiet --layers "$1" --width "$2" --steps "$3" </dev/null
    awk -v from="$started" -v to="$EPOCHREALTIME" \
        '$1 + $2 > most { most = $1 + $2 } END { print to - from, most }' "$folder"/cpu-*
}

PHASM_CALL_MODE=capture "$program" 40000 1 >/dev/null 2>&1
echo "| Network | Steps | Ranks | Seconds | Speed-up | Answered | RMSE / deviation | CPU seconds |"
echo "|---|--:|--:|--:|--:|--:|--:|--:|"
for training in "${trainings[@]}"; do
    IFS=x: read -r layers width steps <<<"$training"
    alone=
    for count in 1 "$ranks"; do
        launcher=()
        ((count == 1)) || launcher=(mpirun -n "$count")
        times=$(train "$layers" "$width" "$steps" "${launcher[@]}")
        read -r seconds cpu <<<"$times"
        alone=${alone:-$seconds}
        PHASM_CALL_MODE=infer "$program" 10000 2 >"$folder/run" 2>/dev/null
        printf '| %s×%s | %d | %d | %.1f | %.2f | %s | %s | %.1f |\n' "$layers" "$width" "$steps" \
            "$count" "$seconds" "$(awk "BEGIN { print $alone / $seconds }")" \
            "$(figure ' answered: ')" "$(figure 'relative RMS error: ')" "$cpu"
    done
done
