import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from workbench.core.errors import WorkbenchError
from workbench.data.images import load_picture, load_rgb


def ramp(top, dtype, channels=()):
    shape = (30, 40, *channels)
    return np.linspace(0, top, np.prod(shape)).reshape(shape).astype(dtype)


def quarters(width=80, height=48):
    """No turn or flip of this looks like another."""
    colours = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)
    return Image.fromarray(colours).resize((width, height), Image.Resampling.NEAREST)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "ppm", "gif", "avif", "jp2"])
def test_every_format_gives_the_same_picture(tmp_path, suffix):
    quarters().save(tmp_path / f"a.{suffix}")
    picture = load_picture(tmp_path / f"a.{suffix}")
    assert (picture.size, picture.levels, picture.pixels.dtype) == ((80, 48), (0, 255), np.uint8)
    assert np.abs(picture.rgb().astype(int) - np.asarray(quarters())).mean() < 8


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once_at_any_size(tmp_path, suffix, orientation):
    image = quarters()
    exif = image.getexif()
    exif[274] = orientation
    expected = ImageOps.exif_transpose(image)
    quarters().save(tmp_path / f"a.{suffix}", exif=exif)
    for side in (None, 20):
        picture = load_picture(tmp_path / f"a.{suffix}", side)
        assert picture.size == expected.size
        wanted = expected.reduce(4) if side else expected
        assert np.abs(picture.pixels.astype(int) - np.asarray(wanted)).mean() < 20


def test_a_deep_tiff_is_turned_too(tmp_path):
    values = ramp(4000, np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(274, "H", 1, 6)])
    picture = load_picture(tmp_path / "a.tif")
    assert picture.size == (30, 40)
    assert np.array_equal(picture.pixels, np.rot90(values, -1))


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (ramp(4095, np.uint16), {}),
        (ramp(4095, np.uint16), {"byteorder": ">", "compression": "lzw"}),
        (ramp(4095, np.int16) - 1000, {}),
        (ramp(3e6, np.uint32), {"tile": (16, 16)}),
        (ramp(0.001, np.float32), {}),
        (ramp(1, np.float64), {"bigtiff": True}),
        (ramp(4095, np.uint16, [3]), {"photometric": "rgb"}),
        (ramp(1, np.float32, [3]), {"photometric": "rgb", "compression": "zlib"}),
    ],
)
def test_deep_tiffs_keep_their_values_and_fill_the_screens_range(tmp_path, values, options):
    tifffile.imwrite(tmp_path / "a.tif", values, **options)
    picture = load_picture(tmp_path / "a.tif")
    assert picture.pixels.dtype == np.float32
    assert np.array_equal(picture.pixels, values.astype(np.float32))
    assert load_picture(tmp_path / "a.tif", 10).levels == picture.levels
    shown = picture.rgb()
    assert (shown.shape, shown.min(), shown.max()) == ((30, 40, 3), 0, 255)
    assert shown.mean() == pytest.approx(127.5, abs=2)


def test_channels_stored_apart_become_colours(tmp_path):
    values = ramp(4095, np.uint16, [2])
    planes = np.moveaxis(values, 2, 0)
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="minisblack", planarconfig="separate")
    pixels = load_picture(tmp_path / "a.tif").pixels
    assert np.array_equal(pixels[..., :2], values) and not pixels[..., 2].any()


@pytest.mark.parametrize("channels", [(), (3,)])
def test_16_bit_png_keeps_its_values(tmp_path, channels):
    values = ramp(1023, np.uint16, channels)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(values))
    assert np.array_equal(load_picture(tmp_path / "a.png").pixels, values)


@pytest.mark.parametrize("top", [4095, 65535])
def test_deep_pgm_keeps_its_values(tmp_path, top):
    values = ramp(top, ">u2")
    (tmp_path / "a.pgm").write_bytes(f"P5 40 30 {top}\n".encode() + values.tobytes())
    assert np.array_equal(load_picture(tmp_path / "a.pgm").pixels, values)


def test_hot_and_missing_pixels_do_not_flatten_the_contrast(tmp_path):
    values = np.random.default_rng(0).uniform(100, 200, (100, 100)).astype(np.float32)
    values[0, :3] = 60000, np.nan, np.inf
    tifffile.imwrite(tmp_path / "a.tif", values)
    picture = load_picture(tmp_path / "a.tif")
    assert picture.levels == pytest.approx((100, 200), abs=1)
    assert np.isfinite(picture.pixels).all()


@pytest.mark.parametrize("fill", [0, 500, np.nan])
def test_a_blank_deep_image_has_usable_levels(tmp_path, fill):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8), fill, np.float32))
    black, white = load_picture(tmp_path / "a.tif").levels
    assert black < white


@pytest.mark.parametrize("ink", [0, 255])
def test_a_drawing_on_a_transparent_ground_stays_visible(tmp_path, ink):
    pixels = np.full((8, 8, 4), ink, np.uint8)
    pixels[..., 3] = np.eye(8) * 255
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert np.array_equal(load_picture(tmp_path / "a.png").pixels, pixels)
    flat = load_rgb(tmp_path / "a.png").astype(int)
    assert flat[0, 0, 0] == ink and abs(flat[0, 1, 0] - ink) > 40


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_is_not_a_negative(tmp_path, suffix):
    quarters().convert("CMYK").save(tmp_path / f"a.{suffix}")
    assert load_rgb(tmp_path / f"a.{suffix}")[5, 5] == pytest.approx([255, 0, 0], abs=5)


def test_damaged_metadata_does_not_spoil_the_pixels(tmp_path):
    quarters().save(tmp_path / "a.png", icc_profile=b"nonsense", exif=b"Exif\0\0nonsense")
    assert np.array_equal(load_rgb(tmp_path / "a.png"), np.asarray(quarters()))


def test_pictures_are_scaled_down_but_never_up(tmp_path):
    quarters(1000, 2).save(tmp_path / "a.jpg")
    assert load_rgb(tmp_path / "a.jpg", 100).shape == (1, 100, 3)
    assert load_rgb(tmp_path / "a.jpg", 5000).shape == (2, 1000, 3)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(("side", "depth"), [(16_000, 8), (100_000, 8), (16_000, 16)])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side, depth):
    quarters().save(tmp_path / "a.png")
    data = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">IIB", side, side, depth) + data[25:29]
    (tmp_path / "a.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(WorkbenchError, match="more than 250,000,000 pixels"):
        load_picture(tmp_path / "a.png")


def test_a_missing_or_false_image_names_the_cause(tmp_path):
    with pytest.raises(WorkbenchError, match=r"a\.png: the file does not exist"):
        load_picture(tmp_path / "a.png")
    (tmp_path / "a.png").write_text("<html>Not found</html>")
    with pytest.raises(WorkbenchError, match="not in a format"):
        load_picture(tmp_path / "a.png")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "ppm", "gif"])
def test_random_damage_gives_a_picture_or_a_clear_error(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    quarters(16, 8).save(path)
    whole, random, refused = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for _ in range(40):
        damaged = whole.copy()
        damaged[random.integers(0, len(whole), 8)] = random.integers(0, 4, 8)
        damaged.tofile(path)
        try:
            assert load_rgb(path, 8).shape[2] == 3
        except WorkbenchError:
            refused += 1
    assert refused


def test_images_as_people_saved_them(public_data):
    folder = public_data / "as_saved"
    turned = load_picture(folder / "canon_hdr_NO.jpg", 400)
    assert (turned.size, turned.pixels.shape) == ((1536, 2048), (400, 300, 3))
    cells = load_picture(folder / "staph_infection_16bit.tif")
    assert (cells.pixels.min(), cells.pixels.max()) == (1976, 65279)
    assert 5 < cells.rgb().mean() < 200
    red, green, blue = load_rgb(folder / "ycck.jpg", 100)[-15:].mean(axis=(0, 1))
    assert green > red and green > blue
    assert len(np.unique(load_picture(folder / "pil123p.png").pixels[..., 3])) > 2
    face = load_picture(folder / "plain_text.pgm")
    assert (face.size, face.pixels.max()) == ((128, 120), round(255 * 151 / 156))
