import numpy as np
import pytest
from PIL import Image

from statewise.errors import InputError
from statewise.readers.images import holds_images, read_images, read_labelled_images, write_images

PIXELS = np.pad(np.full((4, 6), 255, dtype=np.uint8), ((1, 5), (2, 7)))


def reversed_palette():
    image = Image.fromarray((PIXELS == 0).astype(np.uint8))
    image.putpalette([255, 255, 255, 0, 0, 0])
    return image


def on_transparent(grey):
    return Image.fromarray(np.dstack([np.full_like(PIXELS, grey)] * 3 + [PIXELS]))


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("grey.PGM", Image.fromarray(PIXELS)),
        ("colour.bmp", Image.fromarray(PIXELS).convert("RGB")),
        ("bits.png", Image.fromarray(PIXELS > 0)),
        ("palette.gif", reversed_palette()),
        ("deep.png", Image.fromarray(PIXELS.astype(np.uint16) * 257)),
        ("deep.pgm", Image.fromarray(PIXELS.astype(np.uint16) * 257)),
        ("real.tif", Image.fromarray(PIXELS.astype(np.float32))),
        ("white-on-nothing.png", on_transparent(255)),
    ],
)
def test_every_encoding_gives_the_same_grey_levels(tmp_path, name, image):
    image.save(tmp_path / name)
    np.testing.assert_array_equal(read_images(tmp_path / name).read(0), PIXELS)


def test_black_on_transparent_stays_visible(tmp_path):
    on_transparent(0).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_images(tmp_path).read(0), 255 - PIXELS)


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # stored a quarter turn anticlockwise
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_images(tmp_path).read(0), PIXELS)


def test_folders_are_classes_and_strays_are_noted(tmp_path):
    names = ["Größe/a.png", "s2/2.png", "s2/10.png", "s10/day/1.png"]
    write_images(tmp_path, [*names, "overview.png", "s2/.hidden.png"], [PIXELS] * 6)
    (tmp_path / "s2" / "notes.txt").write_text("x")
    (tmp_path / "s2" / "Thumbs.db").write_text("x")
    (tmp_path / "s2" / "again").symlink_to(tmp_path)
    (tmp_path / "empty").mkdir()
    images = read_labelled_images(tmp_path)
    assert images.names == tuple(names)
    assert images.labels == ("Größe", "s2", "s2", "s10")
    assert [note.partition(": ")[2] for note in images.notes] == ["s2/notes.txt.", "overview.png.", "empty."]
    assert holds_images(tmp_path)


def test_a_flat_folder_has_no_labels(tmp_path):
    write_images(tmp_path, ["a.png", "b.png"], [PIXELS] * 2)
    assert read_images(tmp_path).labels is None
    with pytest.raises(InputError, match="folder of its own"):
        read_labelled_images(tmp_path)


def test_a_folder_of_tables_is_not_taken_for_images(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("x\n1\n")
    with pytest.raises(InputError, match="no images"):
        read_images(tmp_path)
    write_images(tmp_path, ["plot.png"], [PIXELS])
    assert not holds_images(tmp_path)


@pytest.mark.parametrize("suffix", ["png", "pgm", "jpg", "gif", "bmp", "webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_truncated_image_is_named(tmp_path, suffix, kept):
    path = tmp_path / f"cut.{suffix}"
    write_images(tmp_path, [path.name], [np.random.default_rng(0).uniform(0, 255, (60, 60))])
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        read_images(tmp_path).read(0)


@pytest.mark.parametrize("side", [7_000, 12_000, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side, recwarn):
    (tmp_path / "huge.pgm").write_bytes(b"P5 %d %d 255 " % (side, side))
    with pytest.raises(InputError, match=r"huge\.pgm is over the limit"):
        read_images(tmp_path).read(0)


@pytest.mark.parametrize(("orientation", "turns"), [(6, 1), (8, -1), (3, 2)])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_tiff_on_its_side_is_turned_upright(tmp_path, orientation, turns, compression):
    Image.fromarray(np.rot90(PIXELS, turns)).save(
        tmp_path / "a.tif", tiffinfo={274: orientation}, compression=compression
    )
    np.testing.assert_array_equal(read_images(tmp_path).read(0), PIXELS)


def test_an_image_whose_suffix_says_nothing_is_known_by_its_bytes(tmp_path):
    (tmp_path / "p1").mkdir()
    for name in ("p1.happy", "p1"):
        Image.fromarray(PIXELS).save(tmp_path / "p1" / name, "gif")
    (tmp_path / "p1" / "README").write_text("BMI of the people")
    (tmp_path / "p1" / "pressure.csv").write_text("P1\n3\n4\n5\n")
    images = read_labelled_images(tmp_path)
    assert images.names == ("p1/p1", "p1/p1.happy")
    np.testing.assert_array_equal(images.read(1), PIXELS)
    assert holds_images(tmp_path / "p1" / "p1.happy")
