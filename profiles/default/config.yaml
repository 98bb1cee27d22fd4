# Snakemake reads this file on every run, because it lies beside the Snakefile.

# A killed run resumes with the same command. Snakemake's own lock would outlive the kill, so the
# Snakefile takes one that the operating system releases.
rerun-incomplete: true
nolock: true

show-failed-logs: true
scheduler: greedy
