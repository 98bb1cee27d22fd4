"""The files, tables and figures that each built-in study gives, by name."""

TABLES = {
    "table1": ["table1", "paper_verdicts"],
    "table2": ["table2", "paper_verdicts"],
    "table3": ["table3", "paper_verdicts"],
    "table4": ["table4", "paper_verdicts"],
    "generated_shapes": ["generated_shapes"],
    "generated_faces": ["generated_faces"],
    "memory": ["memory_models", "memory_models_times", "memory_trees", "memory_orders", "memory_verdicts"],
    "recovery": ["recovery", "recovery_times"],
    "rich_faces": ["rich_faces"],
    "rich_shapes": ["rich_shapes"],
    "sensitivity": ["sensitivity"],
    "contours": ["contours", "contours_times", "contours_verdicts"],
}


def _image_figures(study: str) -> list[str]:
    return [f"{study}_features", f"{study}_criteria", f"{study}_confusion"]


FIGURES = {
    "table1": ["figure1", "figure2", "table1_criteria"],
    "table2": ["table2_confusion"],
    "table3": ["figure3", *_image_figures("table3")],
    "table4": _image_figures("table4"),
    "generated_shapes": ["generated_shapes_examples", *_image_figures("generated_shapes")],
    "generated_faces": ["generated_faces_examples", *_image_figures("generated_faces")],
    "memory": ["memory_models", "memory_recovery", "memory_orders", "memory_trees", "memory_graphs"],
    "recovery": ["recovery_success"],
    "rich_faces": ["rich_faces_confusion"],
    "rich_shapes": ["rich_shapes_features", "rich_shapes_confusion"],
    "sensitivity": [],
    "contours": [],
}
TABLE_FORMATS = ("csv", "md", "tex")

_SELECTED = ["repetitions.csv", "selections.csv", "paths.csv"]
_RESULTS = {
    "table1": _SELECTED,
    "memory": ["comparison.csv", "tree_recovery.csv", "orders.csv", "trees.csv"],
    "contours": ["comparison.csv"],
    "recovery": ["problems.csv"],
}


def result_files(study: str) -> list[str]:
    """What the study's last stage leaves in its folder."""
    return _RESULTS.get(study, [*_SELECTED, "predictions.csv"])
