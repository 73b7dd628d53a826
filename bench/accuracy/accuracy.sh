#!/usr/bin/env bash
# Usage: bench_accuracy [STEPS]
#
# Trains each real example to 0.5% of the standard deviation, over three seeds, and has it judge the
# model against the original on a separate run of fresh inputs. The budget is in steps, so that the
# result does not depend on how busy the machine is.
set -euo pipefail

build=$(dirname "$(dirname "$(readlink -f "$0")")")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export PHASM_TRAIN_STEPS=${1:-30000} PHASM_TOLERANCE=0.5% PHASM_STRICT=1

# Prints what follows the label in the run's output, up to a space or a semicolon.
figure() {
    sed -n "s/.*$1\([^ ;]*\).*/\1/p" "$folder/run" | head -n 1
}

echo "| Example | Seed | Network | Answered | Within tolerance | RMSE / deviation | Worst error |"
echo "|---|--:|--:|--:|--:|--:|---|"
for example in refraction kinetics binomial; do
    for seed in 1 2 3; do
        export PHASM_DIR=$folder/$seed PHASM_SEED=$seed
        program=$build/examples/bin/$example
        PHASM_CALL_MODE=train "$program" 40000 "$seed" >"$folder/run" 2>&1 || cat "$folder/run" >&2
        PHASM_CALL_MODE=infer "$program" 20000 $((100 + seed)) >>"$folder/run" 2>/dev/null
        worst=$(sed -n 's/  error in \(.*\): RMS .*, worst \(.*\)/\1 \2/p' "$folder/run" | paste -sd ';')
        echo "| $example | $seed | $(figure 'trained model 1 (' | tr -d ')') | $(figure ' answered: ')" \
            "| $(figure 'standard deviation: ') | $(figure 'relative RMS error: ') | ${worst//;/, } |"
        grep -A 4 '^one cell' "$folder/run" >>"$folder/cells" || true
    done
done
echo
cat "$folder/cells"
