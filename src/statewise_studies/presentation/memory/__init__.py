"""The tables, figures and verdicts on variable-length memory."""
