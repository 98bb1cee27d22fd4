#!/usr/bin/env bash
# Run the quick config locally and through both cluster profiles on a one-node Slurm, and require the
# same tables. The cluster runs also cut the work into more jobs.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap '"$checkout/scripts/slurm-node.sh" stop "$scratch/node"; rm -rf "$scratch"' EXIT

run() {
    mkdir "$scratch/$1"
    (cd "$scratch/$1" && timeout --foreground 900 "$checkout/.venv/bin/statewise" workflow \
        --configfile "$checkout/config/quick.yaml" "${@:2}") >"$scratch/$1.log" 2>&1 ||
        { tail -n 80 "$scratch/$1.log" >&2; exit 1; }
}

completed() { squeue --noheader --states=COMPLETED --format=%i | sort -n | tail -n 1; }

compare() {
    local before submitted
    before=$(completed)
    run "$@" --profile "$checkout/workflow/profiles/$1" --config jobs_per_study=2 --seconds-between-status-checks 1
    submitted=$(($(completed) - ${before:-0}))
    ((submitted > 0)) || { echo "The $1 profile ran no job on Slurm." >&2; exit 1; }
    diff --recursive --exclude='*time*' --exclude='*speed*' "$scratch/local/results/tables" "$scratch/$1/results/tables"
    echo "The $1 profile gives the local tables, from $submitted Slurm jobs."
}

run local --cores 2
test -s "$scratch/local/results/tables/table1.csv"

"$checkout/scripts/slurm-node.sh" start "$scratch/node"
export PATH=$scratch/node/bin:$PATH
compare slurm --slurm-init-seconds-before-status-checks 1
compare cluster
