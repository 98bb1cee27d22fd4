#!/usr/bin/env bash
# Run one study of the quick config locally and through both cluster profiles on a one-node Slurm, and
# require the same tables. The cluster runs also cut the work into more jobs.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
bin=${BIN:-$checkout/.venv/bin}
scratch=$(mktemp -d)
trap '"$checkout/scripts/slurm-node.sh" stop "$scratch/node"; rm -rf "$scratch"' EXIT

echo "{paper_studies: [table2], protocol: {strategies: [pruning]}}" >"$scratch/one.yaml"
table=results/tables/table2.csv

run() {
    mkdir "$scratch/$1"
    (cd "$scratch/$1" && timeout --foreground 900 "$bin/statewise" workflow "${@:2}" \
        --configfile "$checkout/config/quick.yaml" "$scratch/one.yaml") >"$scratch/$1.log" 2>&1 ||
        { tail -n 80 "$scratch/$1.log" >&2; exit 1; }
}

compare() {
    local submitted
    run "$1" $table "${@:3}" --profile "$checkout/workflow/profiles/$1" --config jobs_per_study=8 \
        --seconds-between-status-checks 1
    submitted=$(squeue --noheader --states=COMPLETED --partition="$2" | wc -l)
    ((submitted > 0)) || { echo "The $1 profile ran no job in the partition $2." >&2; exit 1; }
    diff --recursive --exclude='*time*' --exclude='*speed*' "$scratch/local/results/tables" "$scratch/$1/results/tables"
    echo "The $1 profile gives the local tables, from $submitted Slurm jobs."
}

run local $table --cores 1
test -s "$scratch/local/results/tables/table2.csv"

"$checkout/scripts/slurm-node.sh" start "$scratch/node"
export PATH=$scratch/node/bin:$PATH
SBATCH_PARTITION=other compare slurm other --slurm-init-seconds-before-status-checks 1
compare cluster main

# A cluster profile gives no --cores, from which the benchmark would take its threads.
run speed speed --dry-run --profile "$checkout/workflow/profiles/slurm"
