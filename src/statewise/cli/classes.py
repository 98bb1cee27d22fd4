"""The commands that train, use and test a classifier."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from statewise.basics.output import write_csv, write_text, write_together
from statewise.cli import flags, terminal
from statewise.cli.flags import with_flags
from statewise.tasks.settings import CLASSIFYING, IMAGE_FEATURES, MODELLING, READING

_CLASS_MODELLING = [setting for setting in MODELLING if setting.name != "regimes"]


@with_flags(CLASSIFYING, IMAGE_FEATURES, READING, _CLASS_MODELLING)
def train(items: flags.Items, out: flags.OutFolder, **settings: Any) -> None:
    """Fit one model per class.

    Classes come from a column, or from one folder per class. Writes classifier.json, classes.csv and report.html,
    and with --tune also tuning.csv.

    \b
    Examples:
      statewise train gestures.csv --sequence take --label gesture --out trained
      statewise train gestures.csv --sequence take --label gesture --tune --out trained
      statewise train faces/ --features dct --window 16 --out trained
    """
    with terminal.progress("Reading") as status:
        from statewise.reporting.classifier_report import training_section
        from statewise.reporting.page import page
        from statewise.tasks.class_tables import TUNING_FILE, trained_classes, tuning_in_words, tuning_writer
        from statewise.tasks.classifying import read_training

        files = ["classifier.json", "classes.csv"]
        if settings.get("tune"):
            files.append(TUNING_FILE)
        terminal.check_out_folder(out, [*files, "report.html"], [items])
        terminal.refuse_other_page(out, marker="classifier.json")
        classifier, data, labels = read_training(items, terminal.tidy_settings(settings))
        classifier.fit(data, labels, progress=status)
        classes = trained_classes(classifier, labels)
        notes = list(dict.fromkeys((*data.notes, *classifier.notes_)))  # each once, in order
        section = training_section(classifier, classes, notes, files)
        report = page(f"The classes of {items.resolve().name}", section)
        writers = {
            "classifier.json": classifier.save,
            "classes.csv": lambda path: write_csv(path, classes),
            "report.html": lambda path: write_text(path, report),
        }
        write_together(out, writers | tuning_writer(classifier.tuning_))
    terminal.tell_columns(classifier.columns_)
    terminal.tell_notes(notes)
    if classifier.tuning_ is not None:
        terminal.tell(tuning_in_words(classifier.tuning_))
    print(classes.to_string(index=False), flush=True)
    terminal.tell(f"classifier: {out / 'classifier.json'}")


@with_flags(READING)
def classify(
    model: flags.ModelFile,
    items: flags.Items,
    probabilities: Annotated[bool, Option("--probabilities", help="Add every class's probability.")] = False,
    out: flags.OutFile = None,
    **settings: Any,
) -> None:
    """Name the class of each sequence or image.

    The classifier remembers its columns, or its feature settings.

    \b
    Examples:
      statewise classify trained/classifier.json new.csv
      statewise classify trained/classifier.json photos/ --probabilities --out classes.csv
    """
    with terminal.progress("Classifying"):
        from statewise.tasks.class_tables import predictions_table
        from statewise.tasks.classifying import read_unlabelled

        classifier, classifier_file = terminal.open_saved(model, "classifier")
        data = read_unlabelled(items, terminal.tidy_settings(settings), classifier)
        predictions = predictions_table(classifier, data, data.names or [items.name], probabilities)
    terminal.deliver(predictions, out, [classifier_file, items])
    terminal.tell_notes(data.notes)


@with_flags(CLASSIFYING, IMAGE_FEATURES, READING, _CLASS_MODELLING)
def evaluate(
    items: flags.Items,
    out: flags.OutFolder,
    test: Annotated[Path | None, Option(metavar="TABLE_OR_FOLDER", help="Test on these items.")] = None,
    folds: Annotated[int | None, Option(metavar="K", help="Test by k-fold cross-validation.")] = None,
    **settings: Any,
) -> None:
    """Measure a classifier's accuracy on held-out items.

    By leave-one-out, unless --folds or --test is given. With --tune or --calibrate the default is 5 folds, and
    each fold tunes on its own training part. Writes predictions.csv, confusion.csv, classes.csv and report.html,
    and with --tune also tuning.csv.

    \b
    Examples:
      statewise evaluate shapes/ --out test
      statewise evaluate gestures.csv --sequence take --label gesture --folds 5 --out test
      statewise evaluate train.csv --test test.csv --sequence take --label gesture --out test
    """
    with terminal.progress("Reading") as status:
        from statewise.model.description import as_text
        from statewise.readers.images import ImageSet
        from statewise.reporting.classifier_report import evaluation_section
        from statewise.reporting.page import page
        from statewise.tasks.class_tables import EVALUATION_FILES, TUNING_FILE, evaluation_writers, tuning_in_words
        from statewise.tasks.classifying import run_evaluation

        files = list(EVALUATION_FILES)
        if settings.get("tune"):
            files.append(TUNING_FILE)
        terminal.check_out_folder(out, [*files, "report.html"], [items, test])
        terminal.refuse_other_page(out, marker="confusion.csv")
        evaluation, protocol, tested = run_evaluation(items, test, folds, terminal.tidy_settings(settings), status)
        status("Writing the report")
        images = tested if isinstance(tested, ImageSet) else None
        section = evaluation_section(evaluation, protocol, images=images, files=files)
        report = page(f"A classifier for {items.resolve().name}", section)
        write_together(out, evaluation_writers(evaluation) | {"report.html": lambda path: write_text(path, report)})
    if images is None:
        terminal.tell_columns(tested.columns)
    terminal.tell_notes(evaluation.notes)
    if evaluation.tuning is not None:
        terminal.tell(tuning_in_words(evaluation.tuning))
    correct = evaluation.predictions["correct"]
    low, high = evaluation.interval
    counts = f"{correct.sum():,} of {len(correct):,}; 95% interval {low:.1%} to {high:.1%}"
    print(as_text([f"Accuracy {evaluation.accuracy:.1%} ({counts}), by {protocol}."]), flush=True)
    terminal.tell(f"report: {out / 'report.html'}")
