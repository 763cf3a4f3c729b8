import pytest

from tests.made_survey import CLASSES, make_photos, make_table
from tests.rehearsals import Rehearsal
from workbench import Project


@pytest.fixture
def photos(tmp_path):
    survey = make_photos(tmp_path / "photos")
    with Project.create(
        tmp_path / "p.wbp", survey.path, CLASSES, features="classical", annotator="Ana"
    ) as made:
        yield made, survey


@pytest.fixture
def frames(tmp_path):
    survey = make_table(tmp_path / "frames.csv")
    with Rehearsal.create(tmp_path / "f.wbp", survey.path, CLASSES, id_column="id", annotator="Ana") as made:
        made.group_items(within_seconds=30)
        yield made, survey
