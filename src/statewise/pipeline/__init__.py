"""What the Snakefile needs to plan a run and to wrap its jobs. Quick to import: it computes nothing."""
