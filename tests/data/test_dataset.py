import os
import sys
import unicodedata

import numpy as np
import pytest
import xxhash
from PIL import Image

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.paths import cache_folder
from workbench.data.dataset import open_dataset
from workbench.data.images import load_rgb, survey
from workbench.data.tables import Role, TableOptions
from workbench.data.tables.migration import stored_options

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's links and file names")


@pytest.fixture
def examined(monkeypatch):
    """The names of the files that scans have read."""
    names, examine = [], survey._examine
    monkeypatch.setattr(
        survey, "_examine", lambda path, pages: names.append(path.name) or examine(path, pages)
    )
    return names


def test_a_folder_is_searched_recursively_and_named_portably(tmp_path, draw):
    decomposed = unicodedata.normalize("NFD", "café/é.png")
    for seed, name in enumerate(["b/x.png", "a/x.png", "Z.JPG", decomposed, "猫.webp"]):
        draw(name, seed)
    (tmp_path / "notes.txt").write_text("not an image")
    dataset = open_dataset(tmp_path)
    assert dataset.names == ["Z.JPG", "a/x.png", "b/x.png", "café/é.png", "猫.webp"]
    assert (len(dataset), dataset.warnings, dataset.table, dataset.text(0)) == (5, (), None, None)
    assert dataset.has_images and not dataset.has_text
    expected = [xxhash.xxh3_64_intdigest(dataset.image_path(index).read_bytes()) for index in range(5)]
    assert dataset.images.fingerprints.tolist() == expected


def test_the_stored_fingerprint_never_changes(tmp_path):
    (tmp_path / "empty").write_bytes(b"")
    assert survey.fingerprint_file(tmp_path / "empty") == 0x2D06800538D394C2  # XXH3's published value


def test_hidden_and_system_files_are_passed_over(tmp_path, draw):
    for name in [".root/a.png", ".root/._a.png", ".root/.git/b.png", ".root/__MACOSX/a.png"]:
        draw(name)
    for name in [".DS_Store", "Thumbs.db", "desktop.ini"]:
        (tmp_path / ".root" / name).write_bytes(b"\0\1")
    dataset = open_dataset(tmp_path / ".root")
    assert (dataset.names, dataset.warnings) == (["a.png"], ())


@linux_only
def test_links_are_followed_and_loops_end(tmp_path, draw):
    for name in ["root/real/a.png", "elsewhere/b.png", "outside.png"]:
        draw(name)
    root = tmp_path / "root"
    links = {"real/loop": root, "alias": root / "real", "more": tmp_path / "elsewhere", "up": tmp_path}
    for name, target in (links | {"self": root / "self", "gone.png": root / "nothing"}).items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.png")
    dataset = open_dataset(root)
    assert dataset.names == ["more/b.png", "real/a.png"]
    assert dataset.left_out == {"gone.png": "the file does not exist", "pipe.png": "it is not a file"}


@linux_only
def test_a_name_that_is_not_text_can_still_be_stored(tmp_path, draw):
    draw(os.fsdecode(b"caf\xe9.png"))
    dataset = open_dataset(tmp_path)
    assert dataset.names == ["caf\\xe9.png"] and dataset.image_path(0).exists()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "ppm", "gif"])
def test_a_file_cut_short_is_listed_and_left_out(tmp_path, draw, suffix):
    data = draw(f"whole.{suffix}").read_bytes()
    (tmp_path / f"cut.{suffix}").write_bytes(data[: len(data) * 2 // 3])
    dataset = open_dataset(tmp_path)
    assert dataset.names == [f"whole.{suffix}"]
    assert dataset.warnings[0].startswith(f"cut.{suffix} is left out: it is damaged")


@pytest.mark.parametrize("how", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_without_its_end_mark_is_kept_only_if_no_pixel_is_missing(tmp_path, how):
    pixels = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    Image.fromarray(pixels).save(whole := tmp_path / "whole.jpg", **how)
    data = whole.read_bytes()
    (tmp_path / "unended.jpg").write_bytes(data[:-2])
    for end in [len(data) - 40, len(data) // 2, data.rfind(b"\xff\xd3") % 2000]:
        (tmp_path / f"cut{end}.jpg").write_bytes(data[:end])
    assert open_dataset(tmp_path).names == ["unended.jpg", "whole.jpg"]
    assert np.array_equal(load_rgb(tmp_path / "unended.jpg", 20), load_rgb(whole, 20))


@pytest.mark.parametrize(("suffix", "ending"), [("png", 12), ("gif", 1)])
def test_another_picture_without_its_end_mark_is_kept(tmp_path, draw, suffix, ending):
    (tmp_path / f"unended.{suffix}").write_bytes(draw(f"whole.{suffix}").read_bytes()[:-ending])
    assert len(open_dataset(tmp_path)) == 2


def test_a_trailer_or_a_wrong_suffix_is_no_fault(tmp_path, draw):
    photo = draw("motion.jpg")
    photo.write_bytes(photo.read_bytes() + b"video" * 100)
    draw("b.png").rename(tmp_path / "really-png.jpg")
    assert open_dataset(tmp_path).names == ["motion.jpg", "really-png.jpg"]


def test_other_formats_and_further_pages_are_mentioned_in_a_project_of_format_1(tmp_path, draw):
    page = Image.new("L", (8, 8))
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page])
    os.utime(tmp_path / "stack.tif", (1e9, 1e9))
    (tmp_path / "IMG_1.HEIC").write_bytes(b"x")
    (tmp_path / "IMG_2.nef").write_bytes(b"x")
    for _ in range(2):
        heic, raw, stack = open_dataset(tmp_path, stored_options({})).warnings
        assert "IMG_1.HEIC" in heic and "RAW" in raw and "first page" in stack


def test_wrong_paths_get_clear_errors(tmp_path, draw):
    with pytest.raises(WorkbenchError, match="does not exist"):
        open_dataset(tmp_path / "absent")
    with pytest.raises(WorkbenchError, match="holds no images"):
        open_dataset(tmp_path)
    (tmp_path / "a.svs").write_bytes(b"x")
    with pytest.raises(WorkbenchError, match=r"microscope.*Convert"):
        open_dataset(tmp_path)
    with pytest.raises(WorkbenchError, match="single image"):
        open_dataset(draw("a.png"))


def test_a_rescan_reads_only_what_changed(tmp_path, draw, examined):
    for seed in range(3):
        draw(f"{seed}.bmp", seed)
    before = open_dataset(tmp_path).images.fingerprints
    examined.clear()
    os.utime(draw("1.bmp", 9), (2e8, 2e8))
    after = open_dataset(tmp_path).images.fingerprints
    assert examined == ["1.bmp"]
    assert (before == after).tolist() == [True, False, True]


def test_a_cancelled_scan_resumes_and_a_damaged_memory_is_ignored(tmp_path, draw, examined):
    for seed in range(4):
        draw(f"{seed}.png", seed)

    def cancel(task, done, total):
        if len(examined) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        open_dataset(tmp_path, progress=cancel)
    expected = open_dataset(tmp_path).images.fingerprints
    assert len(examined) == 4
    [memory] = (cache_folder() / "scans").iterdir()
    memory.write_bytes(memory.read_bytes()[:100])
    assert (open_dataset(tmp_path).images.fingerprints == expected).all()


def test_a_table_finds_its_images_and_names_the_lines_without_one(tmp_path, draw):
    a, b, c = draw("pics/a.png"), draw("pics/b.png", 1), draw("far/c.png", 2)
    draw("pics/twin.png"), draw("far/twin.png", 3)
    cells = ["pics\\a.png", "b.png", str(c), "lost.png", "", "twin.png"]
    (tmp_path / "t.csv").write_text("photo,size\n" + "".join(f"{cell},{len(cell)}.5\n" for cell in cells))
    dataset = open_dataset(tmp_path / "t.csv")
    assert dataset.has_images and dataset.names is None and not dataset.is_folder
    assert [dataset.image_path(row) for row in (0, 1, 2, 4)] == [a, b, c, None]
    assert sorted(dataset.image_problems) == [3, 4, 5]  # two folders have a twin.png: no guessing
    assert "Line 5 has no image (lost.png: the file does not exist)." in dataset.warnings


def test_text_columns_are_joined(tmp_path):
    (tmp_path / "t.csv").write_text("title,body,stars\nGood,I liked it,5\n,Dull,1\n")
    dataset = open_dataset(tmp_path / "t.csv", TableOptions(roles={"title": Role.TEXT, "body": Role.TEXT}))
    assert dataset.has_text and not dataset.has_images and dataset.image_path(0) is None
    assert [dataset.text(0), dataset.text(1)] == dataset.texts() == ["Good\n\nI liked it", "Dull"]
