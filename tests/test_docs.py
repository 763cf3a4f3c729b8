"""The docs' links lead somewhere, and their examples run."""

import re
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from tests.made_data import bird_rows, read_rows, write_rows
from workbench import Project
from workbench.cli import app
from workbench.core.reasons import Reason
from workbench.io.exports import FORMATS

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "sample_projects/README.md"])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)

# Earlier releases documented these, so they must work whatever the docs show today.
RELEASED_IMPORTS = """
from workbench import Project, TableOptions, WorkbenchError, simulate
from workbench.data.features.table import TableEncoder
from workbench.data.tables import Role, TableOptions, read_table
from workbench.estimators import AutoClassifier, EAPCClassifier, FSALClassifier
"""


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{slug}-{n}" if (n := slugs[:place].count(slug)) else slug for place, slug in enumerate(slugs)}


def links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def examples(name):
    text = (ROOT / "docs/reference" / name).read_text("utf-8")
    return [code for language, code in FENCE.findall(text) if language == "python"]


def run(code, **names):
    exec(code, names)
    return names


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_every_page_and_picture_is_linked_from_another_page():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert not {*ROOT.glob("docs/**/*.md"), *ROOT.glob("docs/images/*")} - linked


def test_pages_that_the_source_names_exist():
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("workbench/**/*.py"))
    named = set(re.findall(r"docs/[\w/-]+\.md", source))
    assert named
    assert not [name for name in named if not (ROOT / name).exists()]


@pytest.mark.parametrize(
    ("page", "wanted"),
    [
        ("exports.md", [f"| `{name}` " for name in FORMATS]),
        ("exports.md", [f"`{reason}`" for reason in Reason]),
        (
            "commands.md",
            [f"`workbench {each.name}" for each in app.registered_commands if each.name != "open"],
        ),
        ("api.md", [name for name in dir(Project) if not name.startswith("_")]),
    ],
    ids=["formats", "reasons", "commands", "calls"],
)
def test_the_reference_lists_all_that_there_is(page, wanted):
    text = prose(ROOT / "docs/reference" / page)
    assert not [each for each in wanted if each not in text]


def test_no_page_has_examples_that_are_not_run():
    with_examples = {page.name for page in PAGES if "```python" in page.read_text("utf-8")}
    # The one in exports.md needs `datasets`; test_export_consumers.py makes the same call.
    # test_training_exports.py and test_comparisons.py run those in recipes.md.
    assert with_examples == {
        "api.md",
        "exports.md",
        "model-file.md",
        "recipes.md",
        "simulation.md",
        "tables.md",
    }


def test_released_imports_work():
    names = run(RELEASED_IMPORTS)
    assert names["Project"] is Project


def test_the_api_s_examples(folder, capsys):
    labeling, goal, reviewing, estimator = examples("api.md")
    write_rows(folder / "birds.csv", bird_rows(classes=["gull", "tern"]))
    item = run(labeling)["query"].item
    assert [(row["id"], row["class"]) for row in read_rows(folder / "labels.csv")] == [(item, "gull")]

    capsys.readouterr()
    with Project.open("birds.wbp") as project:
        run(reviewing, project=project)
    assert capsys.readouterr().out.startswith(f"{item} gull")

    species = {row["ring"]: row["species"] for row in read_rows(folder / "birds.csv")}
    with Project.open("birds.wbp") as project:
        assert run(goal, project=project, ask_the_expert=species.get)["status"].reached

    points, classes = np.arange(20.0).reshape(10, 2), [0] * 5 + [1] * 5
    model = run(estimator, X=points, y=classes, probability=np.full(10, 0.9))["model"]
    assert model.predict(points).tolist() == classes


def test_the_model_file_s_example(folder, project, species, capsys):
    for item in project.items[:30]:
        project.label(item, species[item])
    project.export("birds.wbm")
    write_rows(folder / "new.csv", bird_rows(3, seed=1))
    (example,) = examples("model-file.md")
    run(example)
    assert capsys.readouterr().out.startswith("['gull' 'tern' 'skua']")


def test_the_table_reader_s_example(folder):
    rows = [{"id": f"a{n}", "CO": n * 7 % 11 + 0.5 if n else -200, "station": n % 3} for n in range(30)]
    write_rows(folder / "air.csv", rows)
    with xlsxwriter.Workbook(folder / "more.xlsx") as book:
        sheet = book.add_worksheet()
        for line, cells in enumerate([rows[0], *(row.values() for row in rows[:12])]):
            sheet.write_row(line, 0, list(cells))
    (example,) = examples("tables.md")
    names = run(example)
    assert np.isnan(names["table"].numbers("CO")[0])
    np.testing.assert_array_equal(names["features"], names["encoder"].transform(names["table"])[:12])


def test_the_simulation_s_example(folder):
    rows = bird_rows(30, ["gull", "tern"])
    for row in rows:
        gulls = 4 if row["species"] == "gull" else 1
        row.update(votes_gull=gulls, votes_tern=5 - gulls, notes="seen")
    write_rows(folder / "birds.csv", rows)
    (example,) = examples("simulation.md")
    run(example.replace("repeats=20", "repeats=2, jobs=1"))  # to be quick
    assert {row["strategy"] for row in read_rows(folder / "curves.csv")} == {"auto", "fsal", "random"}


def test_the_oldest_macos_is_the_one_that_the_application_is_built_for():
    [target] = re.findall(r"MACOSX_DEPLOYMENT_TARGET=(\d+)", (ROOT / "run").read_text("utf-8"))
    pages = (page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md"))
    assert {version for page in pages for version in re.findall(r"macOS (\d+) or later", page)} == {target}
