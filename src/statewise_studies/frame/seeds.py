"""Seeds that depend on what a piece of work is, and not on where or when it runs."""

import hashlib


def derive_seed(*name: object) -> int:
    """The seed for a piece of work with this name.

    The name starts with the config's seed and the study, as in `derive_seed("0/table1", "fit", 3)`.
    """
    text = "/".join(map(str, name))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")
