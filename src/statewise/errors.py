"""The one error that bad input raises."""


class InputError(ValueError):
    """The data, a file or an option cannot be used. The message names the cause."""
