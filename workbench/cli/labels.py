"""The commands that bring labels in, write them out, and share the labeling among people."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from workbench.cli import options
from workbench.cli.terminal import bar, consent, opened, print_table, say
from workbench.core.errors import WorkbenchError


def import_labels(
    project: options.ProjectFile,
    labels: Annotated[
        Path | None, Argument(help="A file of labels. Without it: the project's own columns or subfolders.")
    ] = None,
    class_column: Annotated[str | None, Option(help="The column of classes.")] = None,
    probability_column: Annotated[str | None, Option(help="Written as 0.8, 80 or 80%.")] = None,
    vote_columns: Annotated[
        str | None, Option(metavar="C,D", help="Vote counts, named after classes.")
    ] = None,
    id_column: Annotated[
        str | None,
        Option(
            help="The column of the file that names the items. Naming it confirms ids that cannot be checked."
        ),
    ] = None,
    annotator_column: Annotated[str | None, Option(help="The column that says who gave each label.")] = None,
    annotator: Annotated[str | None, Option(help="Who gave the labels, if the file does not say.")] = None,
    own_answers: Annotated[
        str, Option(help="Where a person's earlier label differs: ask (stop), keep or replace.")
    ] = "ask",
    probability_of: Annotated[
        str | None, Option(metavar="CLASS", help="The class that the probability is about, or label.")
    ] = None,
    first_id: Annotated[int | None, Option(help="The ids are row numbers, counted from this.")] = None,
    origin_column: Annotated[str | None, Option(help="Says whether a person or a model gave it.")] = None,
    status_column: Annotated[str | None, Option(help="Says whether the work was accepted.")] = None,
    unlabeled: Annotated[str | None, Option(metavar="A,B", help="Marks for no label, such as -1.")] = None,
    vouch: Annotated[
        bool, Option("--vouch", help="They are people's own decisions, made without a model's help.")
    ] = False,
    tag_columns: Annotated[
        str | None, Option(metavar="C,D", help="Ticks or probabilities, named after tags.")
    ] = None,
    empty_means_none: Annotated[
        bool, Option("--empty-means-none", help="A row without a tag says that none of the tags fits.")
    ] = False,
    question: options.Question = None,
) -> None:
    """Import labels that already exist."""
    with opened(project, question=question) as target:
        report = target.import_labels(
            labels,
            class_column=class_column,
            probability_column=probability_column,
            vote_columns=options.listed(vote_columns),
            id_column=id_column,
            annotator_column=annotator_column,
            unlabeled=options.listed(unlabeled),
            vouch=vouch,
            annotator=annotator,
            own_answers=own_answers,  # type: ignore[arg-type]
            probability_of=probability_of,
            first_id=first_id,
            origin_column=origin_column,
            status_column=status_column,
            tag_columns=options.listed(tag_columns),
            empty_means_none=empty_means_none,
        )
        say(str(report))


def suggest(
    project: options.ProjectFile,
    file: Annotated[
        Path | None,
        Argument(
            help="A table, MegaDetector's or SpeciesNet's results, a model file or an earlier project. "
            "Without it: the project's own columns."
        ),
    ] = None,
    source: Annotated[
        str, Option(help="A name for the model. Its earlier suggestions are replaced.")
    ] = "model",
    class_column: Annotated[str | None, Option(help="The column of the model's classes.")] = None,
    probability_column: Annotated[str | None, Option(help="The column of its confidence.")] = None,
    id_column: Annotated[str | None, Option(help="The column of the file that names the items.")] = None,
    score: Annotated[list[str] | None, Option(metavar="CLASS=COLUMN", help="Repeat for each class.")] = None,
    names: Annotated[
        list[str] | None,
        Option("--map", metavar="THEIRS=OURS", help="Your class for one of its names; nothing for none."),
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the source's suggestions.")] = False,
    report: Annotated[bool, Option("--report", help="Only compare each source with your answers.")] = False,
    question: options.Question = None,
    download: options.DownloadFlag = None,
) -> None:
    """Import a model's guesses as suggestions, or compare them with your answers."""
    from workbench.sampling.suggestion_accuracy import TOO_EARLY, in_words

    def pairs(given: list[str] | None) -> dict[str, str]:
        if odd := [each for each in given or () if "=" not in each]:
            raise WorkbenchError(f"{odd[0]!r} needs an = between two names, as in blank=empty.")
        return dict(each.split("=", 1) for each in given or ())

    with opened(project, download, question) as target:
        if report:
            for name in target.suggestion_sources or [source]:
                found = target.suggestion_accuracy(name)
                say(in_words(found) if found else f"{name}: {TOO_EARLY}")
        elif remove:
            target.remove_suggestions(source)
            say(f"Removed the suggestions of “{source}”.")
        else:
            mapped = {theirs: ours or None for theirs, ours in pairs(names).items()}
            columns = class_column, probability_column, id_column
            made = target.import_suggestions(
                file, source, *columns, score_columns=pairs(score), class_names=mapped
            )
            say(str(made))


def export(
    project: options.ProjectFile,
    out: Annotated[
        Path, Argument(metavar="OUT", help="The file to write; for folders and huggingface, a folder.")
    ],
    format: Annotated[
        str | None,
        Option(
            help="csv, xlsx, jsonl, parquet, numpy, folders, huggingface, label-studio, doccano, crowd-kit, "
            "camtrap-dp, counts, draws, ris, prisma, codebook, card or model. By default, the one that "
            "OUT's ending stands for."
        ),
    ] = None,
    class_name: Annotated[str | None, Option("--class", help="Only the items of this class.")] = None,
    whole_pool: Annotated[bool, Option("--whole-pool", help="Every item, with predictions.")] = False,
    with_table: Annotated[
        bool, Option("--with-table", help="Your own table, with the labels as further columns.")
    ] = False,
    predictions: Annotated[bool, Option("--predictions", help="Add the model's predictions.")] = False,
    test_split: Annotated[
        bool, Option("--test-split", help="Keep blind random answers back, to test what you train.")
    ] = False,
    with_features: Annotated[bool, Option("--with-features", help="Add the model's features.")] = False,
    with_notes: Annotated[bool, Option("--with-notes", help="Include the notes on items.")] = False,
    with_login_names: Annotated[
        bool, Option("--with-login-names", help="Show names that came from a login, in place of aliases.")
    ] = False,
    with_image_metadata: Annotated[
        bool,
        Option("--with-image-metadata", help="Copy images as they are, with details of patients and places."),
    ] = False,
    with_capture_times: Annotated[
        bool, Option("--with-capture-times", help="Say when each photo was taken.")
    ] = False,
    utc_offset: Annotated[
        str | None, Option(help="For camtrap-dp: that of the cameras' clocks, such as +02:00.")
    ] = None,
    exact_model: Annotated[
        bool, Option("--exact-model", help="The project's very model, which holds items' values.")
    ] = False,
    title: Annotated[str | None, Option(help="For the dataset card. The project remembers it.")] = None,
    description: Annotated[str | None, Option(help="For the card: what the items are.")] = None,
    source: Annotated[str | None, Option(help="For the card: where the data came from.")] = None,
    licence: Annotated[str | None, Option(help="For the card.")] = None,
    question: options.Question = None,
    download: options.DownloadFlag = None,
) -> None:
    """Write the labels, or the model, to a file."""
    from workbench.io.exports.formats import FORMATS, format_for

    with opened(project, download, question) as labeled:
        about = {"title": title, "description": description, "source": source, "licence": licence}
        labeled.describe(**{name: words for name, words in about.items() if words is not None})
        rows = labeled.export(
            out,
            format,
            class_name=class_name,
            whole_pool=whole_pool,
            with_table=with_table,
            predictions=predictions,
            test_split=test_split,
            with_features=with_features,
            with_notes=with_notes,
            with_login_names=with_login_names,
            with_image_metadata=with_image_metadata,
            with_capture_times=with_capture_times,
            exact_model=exact_model,
            utc_offset=utc_offset,
        )
        say(f"Wrote {out}. {FORMATS[format_for(out, format)].counted}: {rows:,}.")


def predict(
    project: Annotated[Path, Argument(metavar="PROJECT", help="A project (.wbp), or a model file (.wbm).")],
    data: options.Data,
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write.")],
    format: Annotated[
        str | None, Option(help="csv, xlsx, jsonl, parquet or numpy. By default, from OUT's ending.")
    ] = None,
    embeddings: Annotated[
        Path | None, Option(help="A .npy file for DATA, if the project learns from your own embeddings.")
    ] = None,
    model_folder: Annotated[
        Path | None, Option(help="For a model file: a folder that holds the pretrained model.")
    ] = None,
    download: options.DownloadFlag = None,
    question: options.Question = None,
) -> None:
    """Apply a project's model, or a model file, to other data."""
    from workbench.api.saved_model import load_model
    from workbench.io.portable.file import is_meant_as_model

    if is_meant_as_model(project):
        model = load_model(
            project, download=consent(download), model_folder=model_folder, progress=bar.report
        )
        model = model if question is None else model.question(question)
        rows = model.export_prediction(data, out, format, embeddings=embeddings)
        say(f"Wrote {out}. Rows: {rows:,}.")
        return
    if model_folder:
        raise WorkbenchError("--model-folder is for a model file. A project remembers its own.")
    with opened(project, download, question=question) as source:
        rows = source.export_prediction(data, out, format, embeddings=embeddings)
        say(f"Wrote {out}. Rows: {rows:,}.")


def split(
    project: options.ProjectFile,
    people: Annotated[str, Option(metavar="A,B", help="Who labels; yourself too, if you do.")],
    overlap: Annotated[float, Option(help="The share of the items that two people answer.")] = 0.1,
    folder: Annotated[
        Path | None, Option(help="Where the copies are saved. By default, beside the project.")
    ] = None,
) -> None:
    """Split the work among people, and save a copy for each."""
    with opened(project) as lead:
        for name, path in lead.split_work(options.listed(people), overlap, folder=folder).items():
            say(f"Wrote {path} for {name}.")
        say("\n".join(map(str, lead.team_progress())))


def team(
    project: options.ProjectFile,
    collect: Annotated[
        bool, Option("--collect", help="First merge the colleagues' copies that lie beside the project.")
    ] = False,
    folder: Annotated[Path | None, Option(help="Collect from this folder.")] = None,
    disagreements: Annotated[
        bool, Option("--disagreements", help="List them, with each person's answer.")
    ] = False,
    question: options.Question = None,
) -> None:
    """Show each person's progress, the agreement and the open disagreements."""
    with opened(project, question=question) as lead:
        if collect or folder:
            say(str(lead.collect(folder)))
        say("\n".join(map(str, lead.team_progress())) or "Nobody has answered yet.")
        if agreement := lead.agreement():
            say(agreement.text)
            if agreement.classes:
                header, *rows = agreement.table()
                print_table(header, rows)
            say(f"Open disagreements: {len(lead.disagreements()):,}. Rulings: {len(lead.rulings()):,}.")
        between = " | " if lead.answers() and lead.answers()[0].tags is not None else "; "
        for item in lead.disagreements() if disagreements else ():
            said = (
                f"{each.annotator} {each.class_name} {each.probability:.0%}"
                for each in lead.opinions(item)
                if each.class_name is not None
            )
            say(f"{item}: {between.join(said)}")


def rule(
    project: options.ProjectFile,
    item: Annotated[str, Argument(help="The item's id.")],
    class_name: Annotated[
        str | None, Argument(metavar="[CLASS]", help="Its final class, or its tags as 'joy; pride'.")
    ] = None,
    probability: Annotated[float, Option(help="How sure you are.")] = 1.0,
    withdraw: Annotated[bool, Option("--withdraw", help="Let the consensus be its label again.")] = False,
    question: options.Question = None,
) -> None:
    """Settle an item's label, whatever the answers say."""
    if withdraw == (class_name is not None):
        raise WorkbenchError("Give either the item's final class, or --withdraw.")
    with opened(project, question=question) as lead:
        if class_name is None:
            lead.withdraw_ruling(item)
        else:
            lead.rule(item, class_name, probability)
        say(f"Saved. Open disagreements: {len(lead.disagreements()):,}.")
