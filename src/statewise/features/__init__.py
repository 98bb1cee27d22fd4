"""Images to sequences. An image is a 2-D array of grey levels, row 0 at the top."""
