"""The command that finds types of sequence."""

import sys
from functools import partial
from typing import Any

from statewise.basics.clock import INTERRUPTED
from statewise.basics.output import write_text, write_together
from statewise.cli import flags, terminal
from statewise.cli.flags import with_flags
from statewise.clustering.settings import Shape
from statewise.errors import InputError
from statewise.tasks.settings import KEYWORDS, READING

_SHAPE_FLAGS = [setting._replace(name=setting.name.removeprefix("n_")) for setting in Shape.settings()]
_OWN_HELP = {
    "start_on": "Covariates whose value in a sequence's first row bears on its type.",
    "emission": "A family, or one per column, as for select. The states are hidden, so it cannot be observed.",
}
_FLAGS_FROM_SELECT = [
    setting._replace(help=_OWN_HELP.get(setting.name, setting.help))
    for setting in KEYWORDS
    if setting.name in (*_OWN_HELP, "lag", "trials", "seed", "threads", "time_limit")
]


@with_flags(READING, _SHAPE_FLAGS, _FLAGS_FROM_SELECT)
def cluster(table: flags.Table, out: flags.OutFolder, **settings: Any) -> None:
    """Find the types of sequence, and who belongs to each.

    Fits a mixture of hidden Markov models, and chooses the number of types and the size of each. Writes
    memberships.csv, groups.csv, group-counts.csv, a model of each type in groups/, and report.html.

    \b
    Examples:
      statewise cluster careers.csv --sequence person --time month --out types
      statewise cluster careers.csv --sequence person --groups 4 --start-on sex,grades --out types
    """
    terminal.check_flags(_SHAPE_FLAGS, settings)
    with terminal.progress("Reading") as status:
        from statewise.model.description import as_text
        from statewise.reporting.types_report import types_page
        from statewise.tasks import grouping
        from statewise.tasks.selecting import remove_files
        from statewise.tasks.user_files import read_observations

        earlier = grouping.optional_group_files_in(out)
        terminal.check_out_folder(out, [*grouping.GROUP_FILES, grouping.EFFECTS_FILE, *earlier, "report.html"], [table])
        terminal.refuse_other_results(out, marker="memberships.csv")
        settings = terminal.tidy_settings(settings)
        data = read_observations(table, settings)
        try:
            with terminal.stopping_on_interrupt():
                groups = grouping.run_clustering(data, settings, status)
        except InputError:
            terminal.tell_notes(data.notes)  # how the table was read often explains the error
            raise
        status("Writing the results")
        writers = grouping.group_writers(groups)
        writers["report.html"] = partial(write_text, text=types_page(groups, table.resolve().name))
        write_together(out, writers)
        remove_files(out, set(earlier) - set(writers))  # they would pass for this run's

    terminal.tell_columns(groups.data.columns)
    terminal.tell_notes(groups.notes)
    print(as_text(groups.blocks()), flush=True)
    terminal.tell(f"report: {out / 'report.html'}")
    if INTERRUPTED.is_set():
        sys.exit(terminal.INTERRUPTED_STATUS)
