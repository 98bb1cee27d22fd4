"""The benchmark's table and plot."""

from __future__ import annotations

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from statewise.basics.output import PathLike
from statewise.reporting.charts.style import PALETTE, tidy
from statewise_studies.presentation.exhibits import lay_out, number, text, write_table
from statewise_studies.presentation.panels import panels, plain_log_ticks, save_figure, shared_legend

_OURS = "statewise"
_TOOL_COLOURS = dict(zip((_OURS, "hmmlearn scaling", "dynamax", "hmmlearn log", "pomegranate"), PALETTE, strict=False))
_GROWTH = {"growth in T": "length", "growth in k": "states", "growth in d": "columns"}
_NANOSECONDS = "ns per observation"
_METHOD_NOTE = (
    "A ratio is the row's time over that of the case's first row, or for threads the gain over one thread. Times are "
    "CPU times on one core, except for threads and fresh processes. Training is timed per observation and iteration. "
    "hmmlearn log and pomegranate run fewer iterations, and their seconds are scaled up to the full count."
)
_COLUMNS = [
    text("Section", "section"),
    text("Case", "case"),
    text("Tool", "tool"),
    number("Seconds", "seconds", ".4g"),
    number(_NANOSECONDS, "ns_per_observation", ",.1f"),
    number("Ratio", "ratio", ",.2f"),
    number("Log-likelihood", "log_likelihood", ",.2f"),
    number("Succeeds", "success", ".0%"),
    number("Peak MB", "peak_mb", ",.0f"),
]


def write_speed_results(timings_path: PathLike, tables: PathLike, figure: PathLike) -> None:
    timings = pd.read_csv(timings_path)
    leads, held = (lead_over_fastest_peer(timings, section) for section in ("workload", "workload, AVX2"))
    note = f"Against the fastest peer on each of {len(leads)} workloads, the ratio has {_summary(leads)}. "
    note += f"With statewise alone held to AVX2, it has {_summary(held)}. " if len(held) else ""
    note += _METHOD_NOTE
    shown = lay_out(
        timings.dropna(axis="columns", how="all"),
        "Speed, on generated data unless a case names other data",
        note,
        _COLUMNS,
    )
    write_table(tables, "speed", timings, shown)
    save_figure(speed_figure(timings), figure)


def lead_over_fastest_peer(timings: pd.DataFrame, section: str) -> pd.Series:
    peers = timings[(timings["section"] == section) & (timings["tool"] != _OURS)]
    return peers.groupby("case", sort=False)["ratio"].min().dropna()


def _summary(leads: pd.Series) -> str:
    return f"a geometric mean of {np.exp(np.log(leads).mean()):.1f} and a minimum of {leads.min():.1f}"


def speed_figure(timings: pd.DataFrame) -> Figure:
    sections = dict(list(timings.groupby("section")))
    growth = [section for section in _GROWTH if section in sections]
    title = "One Baum-Welch iteration on one thread (generated data; lower is faster)"
    figure, axes = panels(title, 1 + bool(growth), 1, (9.0, 3.0))
    _draw_workloads(axes[0, 0], timings[timings["section"].isin(["workload", "family"])])
    if growth:
        row = axes[1, 0].get_subplotspec().subgridspec(1, len(growth))
        axes[1, 0].remove()
        for place, section in zip(row, growth, strict=True):
            _draw_growth(figure.add_subplot(place), sections[section], _GROWTH[section])
    shared_legend(figure)
    return figure


def _draw_workloads(ax: Axes, rows: pd.DataFrame) -> None:
    times = rows.pivot_table(index="case", columns="tool", values="ns_per_observation", sort=False)
    times.index = pd.Index([fill(case, 11) for case in times.index])
    for tool in times:
        ax.plot(times[tool], "o", color=_TOOL_COLOURS[str(tool)], label=tool)
    for case, ours, peer in zip(times.index, times[_OURS], times.drop(columns=_OURS).min(axis=1), strict=True):
        ax.plot([case, case], [ours, peer], color=_TOOL_COLOURS[_OURS], linewidth=0.8, zorder=0)
        ax.text(case, np.sqrt(ours * peer), f" {peer / ours:.0f}\N{MULTIPLICATION SIGN}", va="center")
    ax.set(yscale="log", ylabel=_NANOSECONDS, xmargin=0.08)
    plain_log_ticks(ax.yaxis)


def _draw_growth(ax: Axes, rows: pd.DataFrame, size: str) -> None:
    for tool, own in rows.groupby("tool"):
        ax.plot(own["case"].astype(int), own["ns_per_observation"], "o-", color=_TOOL_COLOURS[str(tool)])
    tidy(ax).set(xscale="log", yscale="log", xlabel=size, ylabel=_NANOSECONDS)
    plain_log_ticks(ax.xaxis)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    plain_log_ticks(ax.yaxis)
