"""Images to sequences."""
