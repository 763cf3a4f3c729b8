"""From data to a new project. The dialog asks for the classes and the goal, and folds the rest away."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.core.errors import WorkbenchError, listing
from workbench.core.paths import real_path
from workbench.core.progress import Progress
from workbench.core.settings import DEFAULT_STRATEGY, STRATEGIES
from workbench.core.wording import counted
from workbench.data.dataset import Dataset
from workbench.data.features.pipeline import suited_to_language
from workbench.data.features.recipe import Recipe
from workbench.data.tables import Role, TableOptions
from workbench.data.tables.ambiguities import (
    Reading,
    answered,
    choices_in,
    for_the_window,
    still_open,
    with_choices,
)
from workbench.data.tables.suspects import Suspects, answer_ambiguities, suspect_columns
from workbench.gui.common.dialog import Dialog, run_dialog
from workbench.gui.common.layout import STRETCH, column, form, holding, row
from workbench.gui.common.messages import PROJECTS, TABLES, attempt, pick_file, pick_target, show_message
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.task import run_task, with_models
from workbench.gui.common.widgets import Line, button, choices, delayed, text, text_box, text_line
from workbench.gui.common.wording import typed_names, without_options
from workbench.gui.dialogs.ambiguities import Ambiguities
from workbench.gui.dialogs.features import FeatureChooser, NamesSwitch
from workbench.gui.dialogs.goal import GoalChooser
from workbench.gui.dialogs.import_labels import vouching_box
from workbench.gui.dialogs.new_project_parts import (
    Cautions,
    FolderPreview,
    ImageChoices,
    ValueNamesDialog,
    preview_of,
)
from workbench.gui.dialogs.settings import STRATEGY_HELP
from workbench.gui.dialogs.sources import Additions, SourcesDialog, answering, pick_sources
from workbench.gui.dialogs.special_columns import SpecialColumns
from workbench.gui.dialogs.table_preview import EMBEDDING, TablePreview
from workbench.gui.goal_views import DEFAULT_GOAL
from workbench.gui.item.class_picker import INDENT
from workbench.io.codebook import read_codebook
from workbench.log.logins import login_name
from workbench.session import creating, importing, previews, suggesting
from workbench.session.adding import LackingColumns
from workbench.session.codebooks import questions_with
from workbench.session.samples import free_project_path, stem_for
from workbench.session.session import Session
from workbench.storage.records import Form

_USE_CODEBOOK = "Use a codebook…"
_ROOM_FOR_BOTH = 800  # pixels


class NewProjectDialog(Dialog):
    def __init__(
        self, parent: QWidget, data: Path, reading: Dataset | WorkbenchError, others: Sequence[Path]
    ) -> None:
        super().__init__(parent, "New project", "Start labeling")
        self.session: Session | None = None
        self._data, self._suggested = real_path(data), ""
        self._reading: Dataset | None = None
        self._others: Additions = {path: {} for path in others}
        self._mapping: dict[str, str] = {}  # the person's corrections, for the first source
        hint = "Add further data, and check which of its columns is which"
        self.sources = button("", lambda: attempt(self, self._edit_sources), "compact", hint)
        self._value_names: dict[str, str] = {}
        self.table, self.cautions, self.images = TablePreview(), Cautions(), ImageChoices()
        self.ambiguities = Ambiguities()
        self._folder = (
            None if isinstance(reading, WorkbenchError) or reading.has_columns else preview_of(reading)
        )
        self.summary = Line(data.name, "title")
        self.warnings = text_box("Warnings", readOnly=True, minimumHeight=30, maximumHeight=58, visible=False)
        hint = "One on each line, or with commas between them"
        self.classes = text_box("Classes", minimumHeight=48, placeholderText=hint)
        self.special, self.features = SpecialColumns(), FeatureChooser(Recipe(), is_new=True)
        self.goal, self.from_names = GoalChooser(DEFAULT_GOAL), NamesSwitch(self.features)
        usual = f"Recommended: {STRATEGIES[DEFAULT_STRATEGY]}"
        self.strategy = choices("Strategy", [(usual, None), *((t, n) for n, t in STRATEGIES.items())])
        self._strategy_help = text(role="small", wrap=True)
        typed = "" if Preferences().annotator == login_name() else Preferences().annotator
        self.annotator = text_line("Your name", typed, placeholderText=login_name())
        suggestion = free_project_path(self._data.parent, stem_for(self._data))
        self.path = text_line("Project file", str(suggestion))
        where = row((self.path, 1), button("Choose…", self._choose_path, "compact"), spacing=4)
        strategy = column(self.strategy, self._strategy_help, spacing=3)
        left = column(self.special, form({"Your name": self.annotator}), STRETCH, spacing=7)
        right = column(
            form({"Features": self.features, "Strategy": strategy, "Project file": where}), STRETCH
        )
        self.options = holding(row((left, 2), (right, 3), spacing=20))
        self.options.hide()
        hint = "The id, known labels, features, strategy, your name and the file"
        self.more = button("More options", hint=hint, checkable=True)
        self.footer.insertWidget(0, self.more)
        self.name_values = button(
            "Name the values…", self._name_values, "compact", "Say what 1, 2 or 3 means"
        )
        self.name_values.hide()
        self.decided = text(role="small", wrap=True)
        self._codebook: Path | None = None
        hint = "A spreadsheet of questions, classes, parents and guidelines"
        self.use_codebook = button(_USE_CODEBOOK, self._choose_codebook, "compact", hint)
        self.several = QCheckBox("An item can have several (tags)")
        notes = self.several, self.use_codebook, self.from_names, self.name_values, self.decided
        asking = holding(column(text("What are the classes?", "title"), (self.classes, 1), *notes, spacing=5))
        asking.setFixedWidth(250)
        self.vouched, self._vouching = vouching_box()
        self._vouching.hide()
        below = self.images, self.warnings, self._vouching
        preview = column(
            row((self.summary, 1), self.sources), (self._folder or self.table, 1), *below, spacing=5
        )
        self.arrange(
            (row(asking, (preview, 1), spacing=18), 1),
            self.ambiguities,
            self.cautions,
            self.goal,
            self.options,
        )
        self.resize(1080, 680)

        self._after_typing = delayed(self, 300, self._show_ambiguities)
        self.several.toggled.connect(self.goal.set_tags)
        self.more.toggled.connect(self._unfold)
        self.goal.wanted.activated.connect(self.problem.clear)
        self.cautions.use_chosen.connect(self.table.set_use)
        self.cautions.key_chosen.connect(self.special.choose_key)
        self.features.changed.connect(self._features_changed)
        self.table.laid_out.connect(self.ambiguities.forget)
        self.table.left_out.connect(self.special.give_up_id)
        self.table.changed.connect(self._read_again)
        self.ambiguities.picked.connect(self._picked)
        self.images.changed.connect(self._read_again)
        self.special.labels.currentIndexChanged.connect(lambda: self.vouched.setChecked(False))
        self.special.changed.connect(self._special_changed)
        self.classes.textChanged.connect(self._classes_changed)
        self.strategy.currentIndexChanged.connect(self._classes_changed)
        self._show(reading)
        self._classes_changed()
        self.classes.setFocus()

    def class_names(self) -> list[str]:
        return typed_names(self.classes.toPlainText())

    def carry_out(self) -> None:
        if self._reading is not None and self._reading.images and self._reading.images.lacks_scale:
            self.images.pixel_size.setFocus()
            raise WorkbenchError("Say how wide one pixel is, in the box under the table.")
        self.table.setEnabled(False)
        try:
            self.session = self._create()
        finally:
            self.table.setEnabled(True)

    def _unfold(self, is_open: bool) -> None:
        """They take the goal's place where the screen has no room for both."""
        self.options.hide()  # or the dialog would grow to hold both
        self.goal.setVisible(not is_open or self.height() >= _ROOM_FOR_BOTH)
        self.options.setVisible(is_open)
        self.more.setText("Fewer options" if is_open else "More options")
        self.scroll_if_too_large()

    def _name_values(self) -> None:
        dialog = ValueNamesDialog(self, self.special.class_names(), self._value_names)
        if run_dialog(dialog):
            self._value_names = dialog.names()
            self._suggest_classes(list(dict.fromkeys(self._value_names.values())))

    def _choose_codebook(self) -> None:
        """Or put it away, which leaves the first question's classes to be edited."""
        path = None if self._codebook else pick_file(self, "Use a codebook", TABLES)
        try:
            questions = questions_with(read_codebook(path)) if path else []
        except WorkbenchError as error:
            self.problem.setText(str(error))
            return
        self._codebook = path
        self.classes.setReadOnly(bool(path))
        self.several.setVisible(not path)
        self.use_codebook.setText("Do without the codebook" if path else _USE_CODEBOOK)
        if questions:
            classes = questions[0][1]
            self.several.setChecked(classes.takes_several)
            lines = (INDENT * len(classes.above(index)) + classes.title(index) for index in classes.outline)
            self.classes.setPlainText("\n".join(lines))

    def _suggest_classes(self, names: list[str]) -> None:
        if not self._codebook:
            self._suggested = "\n".join(names)
            self.classes.setPlainText(self._suggested)

    def _show(self, reading: Dataset | WorkbenchError) -> None:
        self.go.setEnabled(isinstance(reading, Dataset))
        noun, count = "folder" if self._folder else "file", len(self._others)
        self.sources.setText(f"And {counted(count, f'more {noun}')}…" if count else f"More {noun}s…")
        self.sources.setVisible(self.go.isEnabled())
        self.problem.setText("" if isinstance(reading, Dataset) else str(reading))
        if isinstance(reading, WorkbenchError):
            if not self.table.columns.rowCount():
                self.table.tabs.setCurrentIndex(2)
            return
        self._reading, size = reading, counted(len(reading), reading.noun)
        if reading.table is not None:
            self.table.show_table(reading.table)
            size += f", {counted(len(reading.table.columns), 'column')}"
        self.summary.setText(f"{self._data.name}: {size}")
        self.features.set_dataset(reading)
        self.images.set_dataset(reading)
        if isinstance(self._folder, FolderPreview):
            self._folder.set_dataset(reading)
        self.special.set_dataset(reading)

    def _features_changed(self) -> None:
        if self._reading is not None:
            self.goal.set_datasets([self._reading], self.features.recipe())

    def _options(self) -> TableOptions:
        """What is set under How it is read overrules an answer. The table keeps the columns' uses."""
        chosen = choices_in(replace(self.table.options(), images=self.images.options()))
        self.ambiguities.forget(
            chosen.keys() & {"encoding", "decimal", "day_first", "header", "suspect_rows"}
        )
        answers = answered(TableOptions(), self.ambiguities.readings)
        return with_choices(replace(answers, roles={}, columns=self._mapping), chosen)

    def _picked(self, reading: Reading) -> None:
        renames = reading.options.keys() & {"encoding", "header"}
        self.table.uses = {} if renames else self.table.uses | reading.options.get("roles", {})
        self._read_again()

    def _show_ambiguities(self) -> None:
        """They depend on the classes and on the columns' uses, as well as on the data."""
        if self._reading is None:
            return
        table, duties = self._reading.table, self.special.duties()
        settled = [*duties, *self.table.uses]
        known = self.special.label_columns()
        answers = answer_ambiguities(table, self.class_names(), known, settled) if table else []
        hidden = [name for ambiguity in answers for name in ambiguity.columns]
        left_out = [name for name, use in self.table.uses.items() if use == Role.IGNORED]
        ambiguities = still_open(self._reading.ambiguities, [*duties, *left_out, *hidden])
        self.ambiguities.show_ambiguities([*answers, *ambiguities])
        self.table.show_duties(duties | dict.fromkeys(hidden, "Left out ▾"))
        suspects = suspect_columns(table, known, settled) if table else Suspects()
        self.cautions.show_suspects(suspects, table)
        shown = {(d.option, d.columns) for d in self.ambiguities.shown}
        settled_above = {
            d.text
            for d in self._reading.ambiguities
            if (d.readings and (d.option, d.columns) in shown) or d not in ambiguities
        }
        warnings = for_the_window(self._reading.warnings, self._reading.ambiguities)
        warnings = [warning for warning in warnings if warning not in settled_above]
        self.warnings.setPlainText("\n".join(f"⚠ {warning}" for warning in warnings))
        self.warnings.setVisible(bool(warnings))

    def _read_again(self) -> None:
        try:
            read = partial(creating.open_first, self._data, self._options(), others=[*self._others.items()])
            self._show(run_task(self, "Reading the data", read)[0])
        except WorkbenchError as error:
            self._show(error)

    def _edit_sources(self) -> None:
        self.ambiguities.require_answers()
        is_folder = self._folder is not None
        others = self._others or {path: {} for path in pick_sources(self, is_folder) if path != self._data}
        additions: Additions = {self._data: {"columns": self._mapping}, **others}
        preview = partial(previews.of_new_project, self._options())
        if run_dialog(dialog := SourcesDialog(self, "Sources", additions, preview, is_folder)):
            self._others = dict(dialog.additions)
            self._mapping = self._others.pop(self._data)["columns"]
            self._read_again()

    def _special_changed(self) -> None:
        values = self.special.class_names()
        if set(values) != set(self._value_names):
            self._value_names = {}
        # What the person typed is never replaced.
        if values and not self._value_names and self.classes.toPlainText() in ("", self._suggested):
            self._suggest_classes(values)
        self.name_values.setVisible(len(values) > 1)
        self.decided.setText(self.special.in_words())
        self.decided.setVisible(bool(self.decided.text()))
        self._vouching.setVisible(self.special.label_source() is not None)
        self._show_ambiguities()

    def _classes_changed(self) -> None:
        if self.go.isEnabled():
            self.problem.clear()
        self.goal.set_classes(self.class_names())
        self._strategy_help.setText(STRATEGY_HELP[self.strategy.currentData() or DEFAULT_STRATEGY])
        if self.classes.toPlainText() != self._suggested:
            self.special.notice_classes(self.class_names())
        self.special.notice_suggestions(self.class_names())
        self._after_typing.start()

    def _choose_path(self) -> None:
        if path := pick_target(self, "Save the project as", Path(self.path.text()), PROJECTS):
            self.path.setText(str(path))

    def _check_codes_are_named(self) -> None:
        codes = self.special.class_names() if self.special.label_columns() else []
        is_coded = len(codes) > 1 and all(code.isdecimal() for code in codes)
        if is_coded and not self._value_names and not re.search(r"\d", self.classes.toPlainText()):
            raise WorkbenchError(f"Press “Name the values” to say which classes {listing(codes)} stand for.")

    def _create(self) -> Session:
        path = self._data.parent / Path(self.path.text().strip()).expanduser()
        path = path if path.suffix.lower() == ".wbp" else path.with_name(f"{path.name}.wbp")
        if len(self.class_names()) < 2:
            raise WorkbenchError("Type at least two classes, one on each line.")
        self._show_ambiguities()
        self.ambiguities.require_answers()
        self._check_codes_are_named()
        vector = tuple(name for name, use in self.table.uses.items() if use == EMBEDDING)
        labels = self.special.label_source()
        hidden = [labels.class_column, labels.probability_column] if labels else []
        hidden += self.special.suggestion_columns()
        read = partial(
            creating.plan_project,
            path,
            self._data,
            () if self._codebook else self.class_names(),
            codebook=self._codebook,
            strategy=self.strategy.currentData(),
            options=self._options(),
            recipe=replace(self.features.recipe(), embedding_columns=vector),
            id_column=self.special.id_column.currentData(),
            ignore=[name for name in hidden if name],
            answer_key=self.special.answer_key(),
            goal=self.goal.goal(),
            value_names=self._value_names,
            kind=Form.TAGS if self.several.isChecked() else Form.CHOICE,
            label_columns=self.special.label_columns(),
        )

        def check(progress: Progress) -> creating.ProjectPlan:
            return read(others=[*self._others.items()], progress=progress)

        try:
            plan = answering(self, self._others, partial(run_task, self, "Reading the data", check))
        except LackingColumns as error:
            raise WorkbenchError(f"{error} For that, press “{self.sources.text()}”.") from error
        datasets, recipe = plan.pool.datasets, plan.pool.spec.recipe
        if self.features.goes_by_language and datasets[0].has_text:
            recipe = run_task(self, "Telling the language", lambda _: suited_to_language(datasets, recipe))
        recipe, name = with_models(self, datasets, recipe), self.annotator.text()
        session = run_task(
            self, "Creating the project", lambda p: creating.create(plan.with_recipe(recipe), name, 0, p)
        )
        Preferences().annotator = name.strip()
        try:
            if labels is not None:
                labels = replace(labels, is_vouched=self.vouched.isChecked())
                run_task(self, "Importing the labels", partial(importing.import_labels, session, labels))
        except WorkbenchError as error:
            show_message(
                self, "The labels were not imported", f"{error}\n\nFile > Import labels tries again."
            )
        try:
            if source := self.special.suggestion_source():
                found = run_task(
                    self, "Reading", partial(suggesting.read_suggestions, session, source, False)
                )
                run_task(self, "Importing", partial(suggesting.import_suggestions, session, found))
        except WorkbenchError as error:
            remedy = "File > Import suggestions tries again."
            show_message(
                self, "The suggestions were not imported", f"{without_options(str(error))}\n\n{remedy}"
            )
        return session
