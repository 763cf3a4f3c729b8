"""Other formats, from the file to the first label."""

import pytest
from PySide6.QtTest import QTest

from tests.gui.driver import click, go, select
from workbench.gui.common.messages import TABLE_PATTERNS

TEXTS = [f"The {thing} that I ordered, sadly, came late" for thing in ("lamp", "pan", "rug", "cup")]


def starting(check=lambda dialog: None):
    def answer(dialog):
        check(dialog)
        dialog.classes.setPlainText("good, bad")
        select(dialog.features.prose, "tfidf")
        go(dialog)

    return answer


@pytest.mark.parametrize("name", ["references.ris", "lines.txt", "folder"])
def test_texts_open_in_every_form(app, tmp_path, name):
    path = tmp_path / name
    if name == "folder":
        path.mkdir()
        for number, text in enumerate(TEXTS):
            (path / f"{number}.txt").write_text(text)
    else:
        assert f"*{path.suffix}" in TABLE_PATTERNS.split()
        form = "TY  - JOUR\nTI  - A study\nAB  - {}\nER  - \n" if path.suffix == ".ris" else "{}\n"
        path.write_text("".join(map(form.format, TEXTS)))
    with app.dialogs(starting()):
        app.window.opening.open_path(path)
    app.settle()
    assert [text.split("\n")[-1] for text in app.session.pool.datasets[0].texts()] == TEXTS


def test_an_encoding_is_chosen_in_the_dialog(app, tmp_path):
    texts = [f"这个{thing}质量很好我非常满意昨天刚收到货" for thing in ("水壶", "台灯", "椅子", "镜子")] * 5
    (tmp_path / "gbk.csv").write_text(
        "编号,评论\n" + "".join(f"{n},{t}\n" for n, t in enumerate(texts)), "gbk"
    )

    def choose_it(dialog):
        assert "encoding" in dialog.ambiguities.shown[0].text
        select(dialog.table.reading["encoding"], "gb18030")

    with app.dialogs(starting(choose_it)):
        app.window.opening.open_path(tmp_path / "gbk.csv")
    assert app.session.pool.column_cells("评论") == texts


def test_the_import_dialog_takes_a_mark_for_no_label(opened, tmp_path):
    first, second = opened.session.pool.ids[:2]
    (tmp_path / "labels.json").write_text(
        f'[{{"item": "{first}", "label": ["gull"]}}, {{"item": "{second}", "label": -1}}]'
    )

    def answer(dialog):
        dialog.use_file(tmp_path / "labels.json")
        click(dialog.go)
        assert "No label" in dialog.problem.text()
        QTest.keyClicks(dialog.unlabeled, "-1")
        go(dialog)

    opened.menu("Import labels…", answer)
    assert len(opened.session.log.labeled) == 1
