"""Making a new project file from data and a list of classes."""

import uuid
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from numbers import Integral
from pathlib import Path

from workbench.core.errors import WorkbenchError, listing
from workbench.core.paths import check_name, real_path, require_folder
from workbench.core.progress import Progress, no_progress
from workbench.core.settings import DEFAULT_STRATEGY, Settings
from workbench.data.dataset import Dataset, open_dataset
from workbench.data.features.recipe import Recipe
from workbench.data.tables import Role, TableOptions, read_table
from workbench.data.tables.added_columns import joined_name, parts_of
from workbench.data.tables.ambiguities import Ambiguity, require_answers, with_choices
from workbench.data.tables.contents import never_cache
from workbench.data.tables.formats.references import REFERENCE_ROLES
from workbench.data.tables.mapping import SPARE, maker_of, suggested_references
from workbench.data.tables.suspects import answer_ambiguities
from workbench.goals.base import Goal
from workbench.goals.model import TrainModel
from workbench.io.codebook import read_codebook
from workbench.io.imports.answer_key import coded_key
from workbench.items.pool import Pool
from workbench.items.sources import SUBFOLDERS, DataSource, DataSpec
from workbench.log.classes import ClassList
from workbench.log.logins import IS_LOGIN, login_name
from workbench.log.questions import LISTS, form_named
from workbench.session.adding import Addition, with_source
from workbench.session.codebooks import Question, questions_with
from workbench.session.duplicates import holds_references
from workbench.session.linking import link, open_workspace
from workbench.session.reading import read_pool
from workbench.session.session import Session, goal_facts
from workbench.storage.records import Form, QuestionRecord
from workbench.storage.store import Store


@dataclass(frozen=True)
class ProjectPlan:
    """A project that is checked and whose data is read. Before `create`, its model can still be fetched."""

    path: Path
    pool: Pool
    classes: ClassList
    settings: Settings
    goal: Goal = field(default_factory=TrainModel)
    hidden_answers: tuple[Ambiguity, ...] = ()
    questions: Sequence[Question] = ()  # a codebook's; `classes` are the first one's
    instructions: str = ""

    def with_recipe(self, recipe: Recipe) -> "ProjectPlan":
        if recipe == self.pool.spec.recipe:
            return self
        return replace(self, pool=Pool(self.pool.datasets, replace(self.pool.spec, recipe=recipe)))


def plan_project(
    path: Path,
    data: Path,
    classes: Sequence[str],
    *,
    strategy: str | None,
    options: TableOptions,
    recipe: Recipe,
    id_column: str | Sequence[str] | None,
    ignore: Sequence[str],
    answer_key: str | Path | None,
    goal: Goal | None = None,
    value_names: Mapping[str, str] | None = None,
    label_columns: Sequence[str] = (),
    kind: str = Form.CHOICE,
    codebook: Path | None = None,
    others: Sequence[Addition] = (),
    progress: Progress = no_progress,
) -> ProjectPlan:
    check_name(path)  # while it is as given: a device has another name in full
    check_free(path := real_path(path))
    if codebook and len(classes):
        raise WorkbenchError("A codebook has the classes. Give either it or a list of them, not both.")
    book = read_codebook(codebook) if codebook else None
    questions = questions_with(book, first_kind=form_named(kind)) if book else []
    class_list = questions[0][1] if questions else LISTS[form_named(kind)].named(classes)
    class_list = class_list.also_called(value_names or {})
    goal = (goal or TrainModel()).checked(class_list)
    settings = Settings(strategy=(strategy or DEFAULT_STRATEGY).lower())
    pool = read_new_pool(data, options, recipe, id_column, ignore, progress, answer_key, others)
    chosen = tuple(pool.table.column(name).name for name in options.roles) if pool.table else ()
    spec, ambiguities = pool.spec, []
    if pool.table:
        settled = [*chosen, *spec.hidden, *spec.recipe.embedding_columns, spec.id_column or ""]
        known = [*label_columns, *filter(None, [spec.answer_key])]
        ambiguities = answer_ambiguities(pool.table, class_list.names, known, settled)
    if answers := [name for ambiguity in ambiguities for name in ambiguity.columns]:
        pool = _without_hashes_of_left_out(read_pool(spec.hiding(answers), progress))
    pool = with_others(pool, others, progress)
    key = coded_key(pool, QuestionRecord(kind=form_named(kind)))
    if key is not None and key.classes(class_list).max() < 0:
        raise WorkbenchError(
            f"The answer key names none of the classes ({listing(class_list.names)}); it holds "
            f"{listing(sorted(set(key.names) - {''})) or 'nothing'}. Spell the classes as the key does."
        )
    return ProjectPlan(
        path,
        pool,
        class_list,
        settings,
        goal,
        tuple(ambiguities),
        questions,
        book.instructions if book else "",
    )


def create(
    plan: ProjectPlan, annotator: str | None, seed: int = 0, progress: Progress = no_progress
) -> Session:
    """The file appears whole or not at all."""
    check_free(plan.path)
    with closing(_new_store(plan, annotator, seed)) as store:
        if holds_references(plan.pool):
            with store.transaction():
                store.put_facts({"duplicates": {"searched": ""}})
        store.save_as(plan.path)
    return open_workspace(plan.path, None, progress, plan.pool)


def create_in_memory(plan: ProjectPlan, annotator: str, seed: int) -> Session:
    """For a simulation: no file is written."""
    workspace = Session(_new_store(plan, annotator, seed), plan.path)
    link(workspace, plan.pool)
    return workspace


def _new_store(plan: ProjectPlan, annotator: str | None, seed: int) -> Store:
    if not isinstance(seed, Integral) or seed < 0:
        raise WorkbenchError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    typed = (annotator or "").strip()
    facts = {
        "lineage": uuid.uuid4().hex,
        "data": plan.pool.spec.to_json(plan.path.parent),
        "settings": asdict(plan.settings),
        "annotator": typed or login_name(),
        IS_LOGIN + (typed or login_name()): not typed,
        "seed": int(seed),
        "repeat_every": 0,
        **goal_facts(plan.goal),
        **({"instructions": plan.instructions} if plan.instructions else {}),
    }
    store = Store(None)
    with store.transaction():
        store.put_facts(facts)
        first = QuestionRecord(kind=plan.classes.form)
        store.put_questions([record for record, _ in plan.questions] or [first])
        store.put_classes(plan.classes.records.values())
        for record, classes in plan.questions[1:]:
            store.put_classes(classes.records.values(), record.number)
        store.put_fingerprints(plan.pool.fingerprints, plan.pool.extras)
    return store


def open_first(
    data: Path, options: TableOptions, progress: Progress, others: Sequence[Addition] = ()
) -> tuple[Dataset, TableOptions]:
    """A project has the columns of its first source. Beside references, it is read as references."""
    roles = {
        name: role for name, role in options.roles.items() if name not in (*REFERENCE_ROLES, *options.columns)
    }
    plain = replace(options, columns={}, roles=roles)
    dataset = open_dataset(data, plain, progress)
    if table := dataset.table:
        further = (
            read_table(p, with_choices(TableOptions(), {**c, "columns": {}}), progress)
            for p, c in others
            if p.is_file()
        )
        found = suggested_references(table)
        is_wanted = found and (maker_of(table) or any(map(maker_of, further)))
        options = replace(options, columns={**(found if is_wanted else {}), **options.columns})
    return dataset if options == plain else open_dataset(data, options, progress), options


def with_others(pool: Pool, others: Sequence[Addition], progress: Progress) -> Pool:
    """Of several folders, each puts its name in front of its items' ids."""
    if others and pool.kind.is_folder:
        first = pool.spec.sources[0]
        pool = Pool(
            pool.datasets, replace(pool.spec, sources=(replace(first, prefix=f"{first.path.name}/"),))
        )
    for data, choices in others:
        data = real_path(data)
        if any(data.is_relative_to(path) or path.is_relative_to(data) for path in pool.spec.paths):
            raise WorkbenchError(f"{data.name} is given twice, or overlaps another folder. Give each once.")
        if pool.spec.left_out:
            never_cache(data)
        pool = _without_hashes_of_left_out(with_source(pool, data, choices, progress)[0])
    return pool


def read_new_pool(
    data: Path,
    options: TableOptions,
    recipe: Recipe,
    id_column: str | Sequence[str] | None,
    ignore: Sequence[str],
    progress: Progress,
    answer_key: str | Path | None = None,
    others: Sequence[Addition] = (),
) -> Pool:
    data = real_path(data)
    for path in (data, *(path for path, _ in others)) if ignore else ():
        never_cache(path)
    dataset, options = open_first(data, options, progress, others)
    if dataset.images and dataset.images.lacks_scale:
        raise WorkbenchError(
            f"The positions in {data.name} are in µm, and its images do not say how large a pixel is. "
            "Give the pixel size in µm, which QuPath shows on its Image tab. In a command that is "
            "--pixel-size, and in Python the pixel_size of ImageOptions."
        )
    id_column = None if id_column is None else joined_name(id_column)
    if dataset.table and id_column and (parts := parts_of(id_column, dataset.table.has_column)):
        naming = [name for name in parts if dataset.table.column(name).role is not Role.IMAGE]
        options = replace(options, roles={**options.roles, **dict.fromkeys([*naming, id_column], Role.ID)})
        dataset = open_dataset(data, options, progress)
    table, options = dataset.table, replace(options, images=dataset.image_options or options.images)
    source = DataSource(data, replace(options, roles={}))
    spec = DataSpec(kind=type(dataset), sources=(source,), recipe=recipe)
    if table is None:
        require_answers(data, dataset.ambiguities)
        if id_column or ignore or recipe.embedding_columns:
            raise WorkbenchError(f"{data.name} is {dataset.description} and has no columns. Name none.")
        if answer_key == SUBFOLDERS:
            return Pool([dataset], replace(spec, answer_key=SUBFOLDERS))
        return Pool([dataset], replace(spec, key_file=real_path(answer_key) if answer_key else None))

    if isinstance(answer_key, Path):
        spec = replace(spec, key_file=real_path(answer_key))
    elif answer_key is not None:
        spec = replace(spec, answer_key=table.column(answer_key).name)
    left_out = [*ignore, *(name for name, role in options.roles.items() if role == Role.IGNORED)]
    hidden = dict.fromkeys(table.column(name).name for name in [*left_out, *filter(None, [spec.answer_key])])
    id_column = None if id_column is None else table.column(id_column).name
    require_answers(data, dataset.ambiguities, [*hidden, id_column or ""])
    if id_column is not None and id_column == spec.answer_key:
        raise WorkbenchError(f"{id_column} cannot be both the id and the answer key. Choose another column.")
    vector = tuple(table.column(name).name for name in recipe.embedding_columns)
    found = {column.name: column.role for column in table.columns if column.reason != SPARE}
    roles = found | dict.fromkeys([*vector, *hidden], Role.IGNORED)
    roles |= {id_column: Role.ID} if id_column else {}
    recipe = replace(recipe, embedding_columns=tuple(name for name in vector if name not in hidden))
    spec = replace(spec, recipe=recipe, id_column=id_column, roles=roles, hidden=tuple(hidden))
    return _without_hashes_of_left_out(Pool([dataset], spec) if roles == found else read_pool(spec, progress))


def _without_hashes_of_left_out(pool: Pool) -> Pool:
    return pool.hashed_as(replace(pool.spec, unhashed=pool.unhashable)) if pool.spec.left_out else pool


def check_free(path: Path) -> None:
    check_name(path)
    if path.exists():
        raise WorkbenchError(f"{path} already exists. Open it, or choose another name for the new project.")
    require_folder(path.parent)
