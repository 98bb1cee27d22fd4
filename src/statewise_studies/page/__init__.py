"""The files that sum a run up: the page, its Markdown and the table of claims."""
