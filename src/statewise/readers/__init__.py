"""Files and frames to sequences: all that knows formats, dates, headers and set-aside columns."""
