import pytest

from tests.made_data import review_rows, write_rows
from workbench import Project

MOODS = ["joy", "pride", "fear", "shock, awe", "C++"]


@pytest.fixture
def make(tmp_path):
    """Makes projects on twelve short texts, r0 to r11: one of tags, or one that asks four questions."""
    rows = [{"id": row["id"], "text": row["text"]} for row in review_rows(12)]
    data, made = write_rows(tmp_path / "texts.csv", rows), []

    def make(several=False, annotator="ana"):
        path, options = tmp_path / f"p{len(made)}.wbp", {"id_column": "id", "features": "tfidf"}
        classes, kind = (["include", "exclude"], "choice") if several else (MOODS, "tags")
        made.append(project := Project.create(path, data, classes, kind=kind, annotator=annotator, **options))
        if several:
            project.add_question("reason", ["old", "short"], when=("class", "exclude"))
            project.add_question("mood", MOODS, kind="tags")
            project.add_question("funny", ["yes", "no"])
        return project

    yield make
    for project in made:
        project.close()


def titles(question):
    return {label.item: label.class_name for label in question.labels()}


def everything(project):
    return {name: titles(project.question(name)) for name in project.questions}
