"""How the workflow was started, so that it can say how to start it again."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Invocation:
    root: Path  # the Snakefile's folder
    typed_in: Path  # where the command was typed, which `--directory` leaves
    config_files: Sequence[Path] = ()
    settings: Sequence[str] = ()  # the words after `--config`
    is_module: bool = False  # of another Snakefile, whose command and config are not known here

    def again(self, target: str, *settings: str) -> str:
        """The same command, with this target (none if empty) and these further settings."""
        if self.is_module:
            changes = "".join(f" with {setting} in its config" for setting in settings)
            return f"# Run the statewise module's rule {target or 'all'}{changes}."
        in_checkout = self.typed_in == self.root
        program = Path(sys.executable).with_name("snakemake" if in_checkout else "statewise")
        # An environment in this folder is the Makefile's, which nobody has activated.
        words = [self._short(program) if self.typed_in in program.parents else program.name]
        words += [*([] if in_checkout else ["workflow"]), *([target] if target else []), "--cores", "all"]
        by_key = {setting.partition("=")[0]: setting for setting in (*self.settings, *settings)}
        options = {
            "--directory": [] if Path.cwd() == self.typed_in else [self._short(Path.cwd())],
            "--configfile": [self._short(file) for file in self.config_files],
            "--config": list(by_key.values()),
        }
        return shlex.join(words + [word for flag, values in options.items() if values for word in (flag, *values)])

    def _short(self, path: Path) -> str:
        return str(path.relative_to(self.typed_in) if self.typed_in in path.parents else path)
