"""The command that watches new data."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from statewise.basics.output import write_csv, write_text, write_together
from statewise.cli import flags, terminal
from statewise.cli.flags import with_flags
from statewise.tasks.settings import READING


@with_flags(READING)
def monitor(
    model: flags.ModelFile,
    table: flags.Table,
    out: flags.OutFolder,
    false_alarms: Annotated[float, Option(metavar="RATE", help="The share of normal rows to call unusual.")] = 0.001,
    calibrate: Annotated[
        Path | None, Option(metavar="NORMAL", help="A table of normal rows, to use in place of the saved calibration.")
    ] = None,
    **settings: Any,
) -> None:
    """Find the rows of new data that no state explains.

    Each row is judged from the rows so far. Writes rows.csv, alarms.csv and report.html, which also says
    which states' shares and levels have moved since training.

    \b
    Examples:
      statewise monitor run/model.json december.csv --out watch
      statewise monitor run/model.json december.csv --false-alarms 0.01 --out watch
    """
    with terminal.progress("Monitoring"):
        from statewise.reporting.monitor_report import monitor_section
        from statewise.reporting.page import page
        from statewise.tasks.alarms import Watch
        from statewise.tasks.user_files import read_for_model

        saved, file = terminal.open_saved(model, "model")
        terminal.check_out_folder(out, ["rows.csv", "alarms.csv", "report.html"], [file, table, calibrate])
        terminal.refuse_other_results(out, marker="alarms.csv")
        settings = terminal.tidy_settings(settings)
        if calibrate is not None:
            saved = saved.calibrated(read_for_model(calibrate, settings, saved.schema))
        watch = Watch(saved, read_for_model(table, settings, saved.schema), false_alarms)
        text = page(f"Monitoring {table.resolve().name}", monitor_section(watch))
        writers = {
            "rows.csv": partial(write_csv, table=watch.rows_beside_inputs()),
            "alarms.csv": partial(write_csv, table=watch.alarms),
            "report.html": partial(write_text, text=text),
        }
        write_together(out, writers)

    terminal.tell_notes(watch.notes)
    print(watch.summary(), flush=True)
    terminal.tell(f"report: {out / 'report.html'}")
