"""The sample projects, which are always opened as a copy, and the names that new projects are given."""

import csv
import shutil
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.files import move
from workbench.core.paths import bundled, data_folder, real_path

GUIDED = "first-job"
_ORDER = (
    GUIDED,
    "emoji",
    "fashion",
    "definitions",
    "guest-comments",
    "penguins",
    "breast-cancer",
    "two-dimensions",
    "three-clouds",
)
_DEFAULT = "fashion"
_SHIPPED_VERSION = 1  # of the vectors that come with the samples


@dataclass(frozen=True)
class SampleProject:
    name: str
    title: str
    description: str
    data: str
    classes: list[str]
    strategy: str
    answer_key: str
    credit: str
    licence: str
    kind: str = "choice"
    id_column: str | None = None
    ignore: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    goal: dict[str, Any] = field(default_factory=lambda: {"name": "model"})
    images_of: str | None = None  # another sample, of whose images it takes those in its own answer key

    @property
    def picture(self) -> Path:
        return bundled("sample_projects") / self.name / "picture.png"


def samples() -> list[SampleProject]:
    described = (
        (name, (bundled("sample_projects") / name / "sample.toml").read_text("utf-8")) for name in _ORDER
    )
    return [SampleProject(name, **tomllib.loads(text)) for name, text in described]


def sample_named(name: str | None) -> SampleProject:
    wanted = (name or _DEFAULT).lower().replace("_", "-")
    for sample in samples():
        if wanted in (sample.name, sample.title.lower()):
            return sample
    raise WorkbenchError(f"There is no sample {name!r}. Use one of: {', '.join(_ORDER)}.")


def earlier_copy(sample: SampleProject) -> Path | None:
    return latest_project(data_folder() / "samples" / sample.name, sample.title)


def is_guided(project: Path) -> bool:
    return real_path(project).parent == real_path(data_folder() / "samples" / GUIDED)


def copy_sample(sample: SampleProject, seed: int = 0) -> Path:
    """A new project for the sample, beside a copy of its data among the user's files."""
    from workbench.data.features.recipe import Recipe
    from workbench.data.tables import TableOptions
    from workbench.goals.registry import goal_from
    from workbench.session.creating import create, plan_project

    home = data_folder() / "samples"
    folder = home / sample.name
    try:
        if not (folder / sample.data).exists():
            _unpack(sample, home, folder)
    except OSError as error:
        raise WorkbenchError(f"Could not copy the sample to {home}: {error.strerror}.") from error
    path = free_project_path(folder, sample.title)
    key_file = folder / sample.answer_key
    plan = plan_project(
        path,
        folder / sample.data,
        sample.classes,
        kind=sample.kind,
        strategy=sample.strategy,
        options=TableOptions(),
        recipe=Recipe(version=_SHIPPED_VERSION),
        id_column=sample.id_column,
        ignore=sample.ignore,
        answer_key=key_file if key_file.is_file() else sample.answer_key,
        goal=goal_from(sample.goal),
    )
    create(replace(plan, settings=replace(plan.settings, **sample.settings)), None, seed).close()
    return path


def _unpack(sample: SampleProject, home: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        for file in (bundled("sample_projects") / sample.name).iterdir():
            if file.suffix == ".zip":
                shutil.unpack_archive(file, scratch)
            elif file.name == sample.data:
                shutil.copyfile(file, Path(scratch) / file.name)
            elif file.is_file() and file != sample.picture:
                shutil.copyfile(file, folder / file.name)
        if sample.images_of:
            _borrow_images(sample, folder, scratch)
        # The data arrives last and whole: its presence says that the copy is complete.
        move(Path(scratch) / sample.data, folder / sample.data)


def _borrow_images(sample: SampleProject, folder: Path, scratch: str) -> None:
    lender = bundled("sample_projects") / str(sample.images_of)
    key = csv.DictReader((folder / sample.answer_key).read_text("utf-8").splitlines())
    with zipfile.ZipFile(lender / "images.zip") as archive:
        archive.extractall(scratch, [f"{sample.data}/{row['id']}" for row in key])


def stem_for(data: Path) -> str:
    return data.name if data.is_dir() else data.stem


def free_project_path(folder: Path, stem: str) -> Path:
    """The first that is free of birds.wbp, birds 2.wbp and so on."""
    return next(path for path in _numbered(folder, stem) if not path.exists())


def latest_project(folder: Path, stem: str) -> Path | None:
    """Of those named so, the one that was changed last."""
    taken = takewhile(Path.exists, _numbered(folder, stem))
    return max(taken, key=lambda path: path.stat().st_mtime, default=None)


def _numbered(folder: Path, stem: str) -> Iterator[Path]:
    return (folder / (f"{stem}.wbp" if number == 1 else f"{stem} {number}.wbp") for number in count(1))
