"""A model's memory: the tree of contexts, and the graph of which follows which."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.text import Text

from statewise.basics.arrays import Floats
from statewise.model.description import OTHER, branch_label, branches
from statewise.reporting.charts.style import GREY, plain, state_colours, state_legend
from statewise.transitions.chain import Context

MOST_IN_TREE = 48
MOST_IN_GRAPH = 24
_LEAST_CHANCE_DRAWN = 0.05
_LONGEST_BADGE = 30
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 12, "connectionstyle": "arc3,rad=0.15"}


def tree_inches(contexts: Mapping[Context, Floats]) -> tuple[float, float]:
    depth = max(map(len, contexts))
    return min(9.5, 4.4 + 0.6 * depth), 1.1 + 0.27 * max(3, min(len(contexts), MOST_IN_TREE))


def graph_inches(contexts: Mapping[Context, Floats], names: Sequence[str]) -> tuple[float, float]:
    shown = _shortest(contexts, MOST_IN_GRAPH)
    ways = branches(contexts)
    longest = min(_LONGEST_BADGE, max(len(branch_label(ways[context], names)) for context in shown))
    return float(np.clip(0.042 * len(shown) * (longest + 4), 5, 9.5)), max(4.6, 0.3 * len(shown))


def draw_context_tree(
    ax: Axes, contexts: Mapping[Context, Floats], names: list[str], seen: Mapping[Context, int] | None = None
) -> None:
    """Draw the tree, with the past running to the right.

    Each branch ends in its next-state probabilities, and in how often it was ``seen``.
    """
    shown = _shortest(contexts, MOST_IN_TREE)
    leaves = {branch: context for context, branch in branches(contexts).items() if context in shown}
    rows = {leaf: row for row, leaf in enumerate(leaves)}
    depth = max(map(len, leaves))
    colours = state_colours(len(names))
    _draw_branches(ax, rows, names, colours)
    left = depth + 0.7
    width = max(3.0, 0.8 * depth)
    for leaf, row in rows.items():
        ax.plot([len(leaf), left], [row, row], color=GREY, linewidth=0.6, linestyle=":")
        shares = np.asarray(contexts[leaves[leaf]])
        starts = left + width * (np.cumsum(shares) - shares)
        visible = shares > 0.002
        ax.barh(row, width * shares[visible], 0.75, starts[visible], color=colours[visible])
        for start, share in zip(starts[shares >= 0.15], shares[shares >= 0.15], strict=True):
            ax.text(start + width * share / 2, row, f"{share:.2f}", ha="center", va="center", size=8, color="w")
        if seen is not None:
            ax.text(left + 1.02 * width, row, f"n = {seen[leaves[leaf]]:,}", va="center", size=8)
    ax.set_xticks([*range(1, depth + 1), left + width / 2], [*map(str, range(1, depth + 1)), "next state"])
    part = f"; the {len(shown)} shortest of {len(contexts):,} contexts" if len(shown) < len(contexts) else ""
    ax.set(yticks=[], ylim=(len(rows) - 0.4, -0.6), xlim=(0.1, left + width * (1 if seen is None else 1.35)))
    ax.set_xlabel(f"steps back{part}", loc="left")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    state_legend(ax, names, "next")


def _draw_branches(ax: Axes, rows: Mapping[tuple[int, ...], int], names: list[str], colours: Floats) -> None:
    """Draw each node as a badge, joined to its parent, at the mean of the ``rows`` of its leaves."""
    nodes = {leaf[:length] for leaf in rows for length in range(len(leaf) + 1)}
    height = {node: np.mean([row for leaf, row in rows.items() if leaf[: len(node)] == node]) for node in nodes}
    for node in sorted(nodes - {()}):
        parent = node[:-1]
        level = len(node)
        corner = level - 0.55
        heights = [height[parent], height[parent], height[node], height[node]]
        ax.plot([level - 1, corner, corner, level], heights, color=GREY, linewidth=1)
        place = (level, height[node])
        if node[-1] == OTHER:
            _badge(ax, place, "other" if len(rows) > 1 else "any", GREY)
        else:
            _badge(ax, place, plain(names[node[-1]], width=12), colours[node[-1]])


def draw_context_graph(ax: Axes, contexts: Mapping[Context, Floats], names: list[str]) -> None:
    """Draw the contexts in a ring, with an arrow for each likely step.

    An arrow is dashed where the context that it leads to depends on an older state.
    """
    shown = sorted(_shortest(contexts, MOST_IN_GRAPH))
    angles = 2 * np.pi * np.arange(len(shown)) / len(shown)
    place = dict(zip(shown, np.column_stack([np.sin(angles), np.cos(angles)]), strict=True))
    colours = state_colours(len(names))
    badges = {}
    ways = branches(contexts)
    for context in shown:
        label = plain(branch_label(ways[context], names), _LONGEST_BADGE)
        badge = _badge(ax, place[context], label, colours[context[0]] if context else GREY)
        badges[context] = badge.get_bbox_patch()
    for context in shown:
        for state in np.flatnonzero(np.asarray(contexts[context]) >= _LEAST_CHANCE_DRAWN):
            targets = successors(context, int(state), contexts)
            look: dict[str, Any] = {
                "color": colours[state],
                "linewidth": 0.5 + 2.5 * contexts[context][state],
                "linestyle": "-" if len(targets) == 1 else "--",
            }
            for target in targets:
                if target not in place:
                    continue
                if target == context:
                    loop_side = (0, 0.12 if place[context][1] >= 0 else -0.12)
                    ax.add_patch(Circle(tuple(place[context] + loop_side), 0.09, fill=False, **look))
                    continue
                # Drawn after the badges, whose outlines are known only then.
                arrow = FancyArrowPatch(
                    tuple(place[context]),
                    tuple(place[target]),
                    zorder=4,
                    **_ARROW,
                    **look,
                    patchA=badges[context],
                    patchB=badges[target],
                )
                ax.add_patch(arrow).set_in_layout(False)
    ax.set(xlim=(-1.4, 1.4), ylim=(-1.3, 1.3))
    ax.set_axis_off()
    if len(shown) < len(contexts):
        ax.set_title(f"the {len(shown)} shortest of {len(contexts):,} contexts", fontsize=9)


def successors(context: Context, state: int, contexts: Mapping[Context, Floats]) -> list[Context]:
    """The contexts that can own a history of ``context`` once ``state`` has followed it."""
    history = (state, *context)
    longer = [
        other
        for other in contexts
        if len(other) > len(history) and other[: len(history)] == history and _owner(other[1:], contexts) == context
    ]
    owner = _owner(history, contexts)
    return longer if owner is None else [owner, *longer]


def _owner(history: Context, contexts: Mapping[Context, Floats]) -> Context | None:
    """The longest context that the history begins with."""
    return next((history[:n] for n in range(len(history), -1, -1) if history[:n] in contexts), None)


def _shortest(contexts: Mapping[Context, Floats], count: int) -> list[Context]:
    return sorted(contexts, key=lambda context: (len(context), context))[:count]


def _badge(ax: Axes, place: Any, label: str, colour: object) -> Text:
    box = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": colour, "linewidth": 1.5}
    return ax.text(place[0], place[1], label, ha="center", va="center", fontsize=9, bbox=box, in_layout=False)
