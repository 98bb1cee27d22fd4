"""The workflow's package: its studies, the frame that they share, the planner and the page."""
