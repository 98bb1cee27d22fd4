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
        words = self._program()
        if target:
            words.append(target)
        words += ["--cores", "all"]
        if Path.cwd() != self.typed_in:
            words += ["--directory", self._short(Path.cwd())]
        if self.config_files:
            words += ["--configfile", *map(self._short, self.config_files)]
        by_key = {setting.partition("=")[0]: setting for setting in (*self.settings, *settings)}
        if by_key:
            words += ["--config", *by_key.values()]
        return shlex.join(words)

    def _program(self) -> list[str]:
        """The command's first words: `snakemake` in the checkout, and `statewise workflow` elsewhere."""
        name, *subcommand = ["snakemake"] if self.typed_in == self.root else ["statewise", "workflow"]
        program = Path(sys.executable).with_name(name)
        # An environment in this folder is the Makefile's, which nobody has activated.
        if self.typed_in in program.parents:
            name = self._short(program)
        return [name, *subcommand]

    def _short(self, path: Path) -> str:
        """The path from where the command was typed, if it lies under there."""
        return str(path.relative_to(self.typed_in) if self.typed_in in path.parents else path)
