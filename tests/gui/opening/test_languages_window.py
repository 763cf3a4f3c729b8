from tests.gui.driver import choosing, go, pressing, select
from tests.made_texts import reviews, write_texts
from workbench import Project
from workbench.data.features import downloads


def test_a_new_project_is_offered_the_model_for_its_language(app, tmp_path, no_models):
    def start(dialog):
        dialog.classes.setPlainText("good\nbad")
        go(dialog)

    with app.dialogs(start, pressing("Use features with no", "Multilingual MiniLM")):
        app.open(write_texts(tmp_path / "spanish.csv", reviews("Spanish")))
    assert app.session.spec.recipe.text == "tfidf" and not app.view.notices.words("language")


def test_added_text_in_another_language_is_pointed_out(app, tmp_path, no_models, monkeypatch):
    def use_word_counts(dialog):
        select(dialog.chooser.prose, "tfidf")
        go(dialog)

    monkeypatch.setattr(downloads, "download", lambda *_: None)
    data = write_texts(tmp_path / "english.csv", reviews("English"))
    Project.create(tmp_path / "p.wbp", data, ["good", "bad"]).close()
    app.open(tmp_path / "p.wbp")
    assert not app.view.notices.words("language")
    app.menu("Add more data…", choosing(write_texts(tmp_path / "chinese.csv", reviews("Chinese"))), go)
    app.settle()
    assert "About 50% of the texts are not in English" in app.view.notices.words("language")
    app.menu("Features…", use_word_counts)
    app.settle()
    assert not app.view.notices.words("language")
