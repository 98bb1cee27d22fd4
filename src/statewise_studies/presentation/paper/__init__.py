"""The tables, figures and verdicts on the pruning paper."""
