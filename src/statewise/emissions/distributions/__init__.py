"""The families of one column, a file each."""
