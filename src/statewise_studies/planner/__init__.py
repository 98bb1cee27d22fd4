"""What the Snakefile needs to plan a run. It computes no result."""
