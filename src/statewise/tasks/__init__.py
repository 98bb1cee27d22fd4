"""From paths and plain settings to results and their files: what the command line and the workflow share."""
