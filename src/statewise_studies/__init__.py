"""The workflow's wing: its studies, the frame that they share, the planner and the page."""
