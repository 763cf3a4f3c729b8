"""By default an export holds no image metadata, notes, login names or, in a model file, items' values."""

import json
import os
import shutil
import zipfile
from urllib.parse import unquote

import numpy as np
import pillow_heif
import pydicom
import pytest
import tifffile
from PIL import Image, PngImagePlugin
from safetensors.numpy import load_file

from tests.made_data import BIRDS, bird_rows, read_rows, review_rows, write_rows
from tests.made_scans import save_dicom
from workbench import Project, load_model
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.data.images.picture import load_rgb
from workbench.data.tables import TableOptions
from workbench.io.exports import FORMATS

SECRET = "Quixley"
XMP = f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{SECRET}</x:xmpmeta>'.encode()
RANDOM = np.random.default_rng(0)
PIXELS = RANDOM.integers(0, 256, (24, 40, 3), np.uint8)
DEEP = RANDOM.integers(100, 900, (2, 3, 24, 40), np.uint16)


def exif():
    tags = Image.Exif()
    tags[0x010F], tags[0x0112] = SECRET, 6  # the make, and the orientation
    tags.get_ifd(0x8825)[0x0012] = SECRET  # among the GPS tags
    return tags.tobytes()


def picture(path, **how):
    Image.fromarray(PIXELS).save(path, **how)


def png(path):
    words = PngImagePlugin.PngInfo()
    words.add_text("Author", SECRET)
    picture(path, exif=exif(), pnginfo=words)


def phone_jpeg(path):
    picture(path, exif=exif(), xmp=XMP, comment=SECRET, progressive=True)
    path.write_bytes(path.read_bytes() + SECRET.encode())


def heic(path):
    pillow_heif.from_pillow(Image.fromarray(PIXELS)).save(path, exif=exif(), xmp=XMP)


def ome(path):
    described = {"axes": "ZCYX", "Name": SECRET, "Description": SECRET, "Channel": {"Name": ["a", "b", "c"]}}
    tifffile.imwrite(path, DEEP, ome=True, metadata=described, photometric="minisblack", tile=(16, 16))


def imagej(path):
    tables = [np.full((3, 256), shade, np.uint8) for shade in (50, 150, 250)]
    described = {"axes": "ZCYX", "Info": SECRET, "Labels": [SECRET] * 6, "LUTs": tables, "who": SECRET}
    tifffile.imwrite(path, DEEP, imagej=True, metadata=described, byteorder=">")


def dicom(path, **tags):
    save_dicom(path, DEEP[0, 0], PatientName=SECRET, InstitutionName=SECRET, ImageComments=SECRET, **tags)
    data = pydicom.dcmread(path)
    data.private_block(0x0029, "maker", create=True).add_new(1, "LO", SECRET)
    data.preamble, data.file_meta.SourceApplicationEntityTitle = SECRET.encode().ljust(128), SECRET
    data.save_as(path)


MAKERS = {
    "phone.jpg": phone_jpeg,
    "a.png": png,
    "a.webp": lambda path: picture(path, exif=exif(), xmp=XMP),
    "a.heic": heic,
    "a.avif": lambda path: picture(path, exif=exif(), xmp=XMP),
    "a.gif": lambda path: picture(path, comment=SECRET),
    "a.jp2": lambda path: picture(path, comment=SECRET),
    "a.ppm": lambda path: path.write_bytes(f"P6\n# {SECRET}\n40 24\n255\n".encode() + PIXELS.tobytes()),
    "camera.tif": lambda path: picture(path, exif=exif()),
    "packed.tif": lambda path: picture(path, compression="jpeg", artist=SECRET),
    "big.tif": lambda path: tifffile.imwrite(
        path, DEEP[0, 0], bigtiff=True, compression="zlib", software=SECRET
    ),
    "a.ome.tif": ome,
    "imagej.tif": imagej,
    "a.dcm": dicom,
}


def holders(path, word=SECRET):
    files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
    return [file.name for file in files if word.lower().encode() in unpacked(file).lower()]


def unpacked(file):
    """With NumPy's wide characters made narrow."""
    if not zipfile.is_zipfile(file):
        return file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        return b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")


def labeled_images(tmp_path, make, name):
    (folder := tmp_path / "scans").mkdir()
    make(folder / name)
    shutil.copy(folder / name, folder / f"other {name}")
    project = Project.create(tmp_path / "p.wbp", folder, ["x", "y"], features="classical")
    project.label(name, "x")
    return project


def test_a_file_s_date_may_be_its_capture_time_and_goes_with_the_metadata(tmp_path):
    def make_old(path):
        MAKERS[name](path)
        os.utime(path, (taken, taken))

    name, taken = next(iter(MAKERS)), 1_000_000_000
    with labeled_images(tmp_path, make_old, name) as project:
        project.export(tmp_path / "bare", "folders")
        project.export(tmp_path / "whole", "folders", with_image_metadata=True)
    assert (tmp_path / "whole/x" / name).stat().st_mtime == taken
    assert (tmp_path / "bare/x" / name).stat().st_mtime != taken


@pytest.mark.parametrize("name", MAKERS)
def test_a_copy_has_the_same_pixels_and_no_metadata(tmp_path, name):
    with labeled_images(tmp_path, MAKERS[name], name) as project:
        project.export(tmp_path / "bare", "folders")
        project.export(tmp_path / "whole", "folders", with_image_metadata=True)
    original, copy = tmp_path / "scans" / name, tmp_path / "bare/x" / name
    assert holders(original) and not holders(tmp_path / "bare")
    assert (tmp_path / "whole/x" / name).read_bytes() == original.read_bytes()
    if name.endswith(".dcm"):
        then, now = map(pydicom.dcmread, (original, copy))
        assert np.array_equal(then.pixel_array, now.pixel_array) and then.SOPInstanceUID != now.SOPInstanceUID
    elif name in ("a.ome.tif", "imagej.tif"):
        with tifffile.TiffFile(copy) as file:
            assert np.array_equal(file.asarray(), DEEP) and file.series[0].axes == "ZCYX"
            assert 'Name="b"' in file.ome_metadata if file.is_ome else len(file.imagej_metadata["LUTs"]) == 3
    else:
        assert np.array_equal(load_rgb(original), load_rgb(copy))


def test_one_series_of_a_file_is_written_alone(tmp_path):
    def two_series(path):
        with tifffile.TiffWriter(path, ome=True) as file:
            for values in (DEEP, DEEP + 1):
                file.write(values, photometric="minisblack", metadata={"axes": "ZCYX", "Description": SECRET})

    (folder := tmp_path / "scans").mkdir()
    two_series(folder / "plate.ome.tif")
    with Project.create(tmp_path / "p.wbp", folder, ["x", "y"], features="classical") as project:
        project.label(project.items[1], "y")
        project.export(tmp_path / "out", "folders")
    [copy] = (tmp_path / "out/y").iterdir()
    assert np.array_equal(tifffile.imread(copy), DEEP + 1) and not holders(tmp_path / "out")


@pytest.mark.parametrize("name", ["phone.jpg", "a.heic", "big.tif", "a.ome.tif", "a.dcm"])
def test_hugging_face_and_label_studio_get_pictures_that_they_can_show(tmp_path, name):
    with labeled_images(tmp_path, MAKERS[name], name) as project:
        project.export(tmp_path / "hub", "huggingface")
        for _ in range(2):
            project.export(tmp_path / "tasks.json")
        assert project.import_labels(tmp_path / "tasks.json").imported == 0
    [task] = json.loads((tmp_path / "tasks.json").read_text())
    [copy] = (tmp_path / "hub/train").glob("000/*")
    for file in (copy, tmp_path / unquote(task["data"]["image"].partition("?d=")[2])):
        with Image.open(file) as image:
            assert image.format in ("JPEG", "PNG") and image.mode == "RGB" and np.max(image) > 200
    assert not holders(tmp_path / "hub") and not holders(tmp_path / "tasks.json")


def test_an_image_with_a_name_in_its_pixels_is_exported_only_when_asked_for(tmp_path, caplog):
    with labeled_images(tmp_path, dicom, "a.dcm") as project:
        dicom(tmp_path / "scans/burned.dcm", BurnedInAnnotation="YES")
        project.add_data()
        project.label("burned.dcm", "y")
        assert project.export(tmp_path / "by class", "folders") == 1
        assert project.export(tmp_path / "hub", "huggingface") == 1
        project.export(tmp_path / "tasks.json")
        assert caplog.text.count("burned into them are left out: 1.") == 3
        assert project.export(tmp_path / "all", "folders", with_image_metadata=True) == 2
    assert [len(list((tmp_path / name).rglob("0*.png"))) for name in ("hub", "tasks images")] == [1, 1]
    assert read_rows(tmp_path / "by class/list.csv")[1]["not_copied"] == "has text burned into it"


@pytest.mark.parametrize(
    "name", ["csv", "xlsx", "jsonl", "numpy", "huggingface", "label-studio", "crowd-kit"]
)
def test_notes_and_login_names_take_asking_for(birds, tmp_path, monkeypatch, name):
    monkeypatch.setenv("LOGNAME", "kvonlogin")
    out, offered = tmp_path / f"out{FORMATS[name].suffix}", FORMATS[name].options
    with Project.create(tmp_path / "p.wbp", birds, BIRDS, id_column="ring", answer_key="species") as project:
        project.label("0001", "tern")
        project.note("0001", SECRET)
        monkeypatch.setenv("LOGNAME", "someone else")
        project.export(out, name)
        assert not holders(out) and not holders(out, "kvonlogin")
        if name != "huggingface":
            assert project.import_labels(out).imported == 0 and len(project.answers()) == 1
        project.export(out, name, with_login_names=True, with_notes="with_notes" in offered)
    assert holders(out, "kvonlogin") and bool(holders(out)) == ("with_notes" in offered)


def test_a_typed_name_is_shared_and_a_merged_login_is_not(birds, tmp_path, monkeypatch):
    for login, typed in (("ana", "ana"), ("kvonlogin", None)):
        monkeypatch.setenv("LOGNAME", login)
        with Project.create(tmp_path / f"{login}.wbp", birds, BIRDS, annotator=typed) as project:
            project.label("1", "tern")
    monkeypatch.setenv("LOGNAME", "ana")
    with Project.open(tmp_path / "ana.wbp") as project:
        project.merge_from(tmp_path / "kvonlogin.wbp")
        project.export(tmp_path / "out.csv")
    assert read_rows(tmp_path / "out.csv")[0]["annotator"].startswith("ana; annotator-")


def test_several_peoples_notes_do_not_name_a_login(birds, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "kvonlogin")
    with Project.create(tmp_path / "p.wbp", birds, BIRDS) as project:
        project.label("1", "tern")
        project.note("1", "pale")
    with Project.open(tmp_path / "p.wbp", annotator="ana") as project:
        project.note("1", "small")
        project.export(tmp_path / "out.csv", with_notes=True)
        project.export(tmp_path / "named.csv", with_notes=True, with_login_names=True)
    row = read_rows(tmp_path / "out.csv")[0]
    assert row["note"] == f"{row['annotator']}: pale\nana: small" and "kvonlogin" not in row["note"]
    assert read_rows(tmp_path / "named.csv")[0]["note"] == "kvonlogin: pale\nana: small"


def test_the_card_does_not_name_the_login_that_vouched(birds, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "kvonlogin")
    with Project.create(tmp_path / "p.wbp", birds, BIRDS, goal="finish") as project:
        project.import_labels(class_column="species", vouch=True)
        project.export(tmp_path / "card.html")
    assert holders(tmp_path / "card.html", "vouched") and not holders(tmp_path / "card.html", "kvonlogin")


def test_ids_join_back_and_formulas_stay_text(tmp_path):
    ids = ["@handle", "-Xy3_k", "+ve", "@SUM(A1)", "=1+1", "-2+3", "+cmd|x!A0"]
    data = write_rows(tmp_path / "posts.csv", [{"user": name, "size": at} for at, name in enumerate(ids)])
    with Project.create(tmp_path / "p.wbp", data, ["+ve", "-ve"], id_column="user") as project:
        project.label(ids, "+ve")
        project.export(tmp_path / "out.csv", with_table=True)
        assert project.import_labels(tmp_path / "out.csv").imported == 0
    rows, expected = read_rows(tmp_path / "out.csv"), [*ids[:3], *(f"'{name}" for name in ids[3:])]
    assert [row["id"] for row in rows] == [row["user"] for row in rows] == expected
    assert rows[0]["class"] == "'+ve"


@pytest.mark.parametrize("name", ["included.ris", "included.xlsx", "included.tsv", "included.bib"])
def test_an_ending_never_gets_another_format(project, tmp_path, name):
    project.label("0001", "tern")
    with pytest.raises(WorkbenchError, match=r"End the name in .csv"):
        project.export(tmp_path / name, "csv")
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("strategy", ["auto", "eapc"])
def test_a_model_file_holds_no_item_s_values_and_agrees_with_the_project(tmp_path, strategy):
    rows = [row | {"site": SECRET if at < 3 else "Ferryhithe"} for at, row in enumerate(bird_rows(151))]
    data, options = write_rows(tmp_path / "birds.csv", rows), {"answer_key": "species", "ignore": ["ring"]}
    with Project.create(tmp_path / "p.wbp", data, BIRDS, strategy=strategy, **options) as project:
        for at, row in enumerate(rows[:31]):
            project.label(str(at + 1), row["species"])
        project.export(out := tmp_path / "m.wbm")
        project.export(exact := tmp_path / "exact.wbm", exact_model=True)
        new = write_rows(
            tmp_path / "new.csv", [row | {"site": "Ferryhithe"} for row in bird_rows(300, seed=1)]
        )
        expected = project.predict(new).probabilities.argmax(axis=1)
    model = load_model(out)
    assert np.mean(model.predict_proba(new).argmax(axis=1) == expected) >= 0.97
    assert model.agreement >= 0.95 and "checked with 30 items" in model.contents
    assert 80 < float(model.contents.partition("as low as ")[2].partition("%")[0]) <= 90.5  # 0.05 ** (1 / 30)
    assert holders(exact) and not holders(out) and not holders(out, "Ferryhithe")
    assert not any({31, 151} & set(array.shape) for array in load_file(out).values())


def test_distilling_shows_its_progress_and_can_be_cancelled(project, tmp_path):
    def cancel(task, done, total):
        if "into weights" in task and 0 < done < total:
            raise Cancelled

    for item, name in zip(("0001", "0002", "0003"), BIRDS, strict=True):
        project.label(item, name)
    with Project.open(project.path, progress=cancel) as again, pytest.raises(Cancelled):
        again.export(tmp_path / "m.wbm")
    assert not list(tmp_path.glob("*.wbm*"))


def test_a_model_file_holds_no_words_and_knows_only_common_ones(tmp_path):
    rows = review_rows(60)
    [text] = [name for name, cell in rows[0].items() if " " in str(cell)]
    for row in rows[:4]:
        row[text] += " quixley"
    data = write_rows(tmp_path / "reviews.csv", [{text: row[text]} for row in rows])
    options = {"features": "tfidf", "strategy": "eapc", "table": TableOptions(roles={text: "text"})}
    with Project.create(tmp_path / "p.wbp", data, ["x", "y"], **options) as project:
        for at in range(10):
            project.label(str(at + 1), "xy"[at % 2])
        project.export(out := tmp_path / "m.wbm")
        expected = project.predict()
    texts, model = [row[text] for row in rows[4:]], load_model(out)
    assert not holders(out, "quixley") and not holders(out, max(texts[0].split(), key=len))
    assert model.predict_items(texts).confidence == pytest.approx(expected.confidence[4:], abs=0.02)
    assert np.abs(model.predict_proba(texts) - expected.probabilities[4:]).mean() < 0.01
    assert np.array_equal(model.predict_proba([f"{texts[0]} quixley"]), model.predict_proba(texts[:1]))


def test_an_export_of_the_whole_table_names_the_left_out_columns_in_it(odd, tmp_path, caplog):
    odd.export(tmp_path / "labels.csv")
    assert "species" not in caplog.text
    odd.export(tmp_path / "table.csv", with_table=True)
    assert "the columns that you left out: species." in caplog.text
