import io
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from segkit import SegkitError, read_image
from segkit.image.tiles import Window
from segkit.read.files import read_layout, read_window

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
RGB = cv2.resize(np.random.default_rng(0).integers(60, 200, (3, 3, 3), "u1"), (192, 128))
APERIO = "Aperio Image Library v12.0.0\r\n192x128 (64x64) JPEG/RGB Q=90|AppMag = 20|MPP = 0.4990"
PER_CM = {"resolution": (20_000, 25_000), "resolutionunit": "centimeter"}
TILED = {"tile": (64, 64), "metadata": None}
WINDOW = Window(slice(30, 100), slice(50, 190))
# 64x64 pixels of red 200, green 60 and blue 120 in YCbCr 4:2:2, by FFmpeg's encoder.
SUBSAMPLED = bytes.fromhex(
    "ff4fff51002f000000000040000000400000000000000000000001000000010000000000000000000003070101"
    "070201070201ff52000c00000001000602020001ff5c00162040484850484850484850484850484850484850ff"
    "64001100014c61766336332e32342e313030ff90000a00000000002e0001ff93c7ce0806bfc1f08201df681004"
    "af000000000000000000000000000000000000ffd9"
)


def error_of(name, right=RGB, **options):
    """Return the mean error of the colours, having checked that a window agrees with the whole."""
    whole = read_image(name, **options)
    if read_layout(Path(name), **options) and whole.pixels.shape == RGB.shape:
        assert np.array_equal(read_window(Path(name), WINDOW).pixels, whole.pixels[WINDOW])
    return np.abs(whole.pixels[..., ::-1].astype(int) - right).mean()


@pytest.mark.parametrize(
    "coding",
    [
        {},
        {"compression": "jpeg"},
        {"compression": "jpeg", "compressionargs": {"outcolorspace": "rgb"}},
        {"compression": 33005},
        {"compression": 33003},
    ],
)
def test_aperio_opens_at_full_size_and_its_levels_by_number(coding):
    with tifffile.TiffWriter("a.svs") as file:
        file.write(RGB, description=APERIO, **TILED, **coding)
        file.write(RGB[::8, ::8], description=APERIO, metadata=None)
        file.write(RGB[::2, ::2], **TILED)
        file.write(RGB[:40, :40], description="Aperio \nlabel", subfiletype=1, metadata=None)
    assert error_of("a.svs") < 1.5
    assert error_of("a.svs", RGB[::2, ::2], page=3) == 0
    sizes = [read_image("a.svs", page=page).pixel_size for page in (None, 3, 4)]
    assert sizes == [(0.499, 0.499, "um"), (0.998, 0.998, "um"), None]


def write_tiles(tiles, shape, **options):
    layout = {"shape": shape, "dtype": "u1", "photometric": "rgb", "description": APERIO}
    tifffile.imwrite("a.svs", iter(tiles), **layout | TILED | options)


@pytest.mark.parametrize("tagged", [{}, {"photometric": "ycbcr", "subsampling": (1, 1)}])
def test_aperio_ycbcr_is_converted_exactly_once(tagged):
    ycbcr = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
    tiles = (ycbcr[y : y + 64, x : x + 64].copy() for y in (0, 64) for x in (0, 64, 128))
    coding = {"codecformat": "j2k", "reversible": True, "mct": False}
    encoded = [imagecodecs.jpeg2k_encode(tile, **coding) for tile in tiles]
    write_tiles(encoded, RGB.shape, compression=33003, **tagged)
    assert error_of("a.svs") < 1.5
    write_tiles([SUBSAMPLED], (64, 64, 3), compression=33003, **tagged)
    assert error_of("a.svs", (200, 60, 120)) < 1.5


def test_tiles_that_were_not_scanned_have_no_data():
    tile = RGB[:64, :64]
    write_tiles([tile, None, tile, tile, tile, tile], RGB.shape, compression="jpeg")
    right = np.ones((128, 192), bool)
    right[:64, 64:128] = False
    assert np.array_equal(read_image("a.svs").valid, right)
    assert np.array_equal(read_window(Path("a.svs"), WINDOW).valid, right[WINDOW])


def test_focal_planes_need_a_choice():
    with tifffile.TiffWriter("a.svs") as file:
        for data in (RGB, RGB[::8, ::8], RGB[::-1]):
            file.write(data, description=APERIO, **TILED)
    with pytest.raises(SegkitError, match=r"2 depths \(Z\)"):
        read_image("a.svs")
    assert read_image("a.svs", page=2).pixels[..., ::-1].tolist() == RGB[::-1].tolist()


def test_qptiff_channels_have_names():
    def write(data, name):
        notes = (
            '<?xml version="1.0" encoding="utf-16"?><PerkinElmer-QPI-ImageDescription>'
            f"<Filter><Name>other</Name></Filter><Name>{name}</Name>"
            "</PerkinElmer-QPI-ImageDescription>"
        )
        file.write(data, description=notes, software="PerkinElmer-QPI", **TILED, **PER_CM)

    names = ("DAPI", "Opal 520", "Opal 690")
    with tifffile.TiffWriter("a.qptiff") as file:
        for step in (1, 2):
            for band, name in enumerate(names):
                write(RGB[::step, ::step, band], name)
            write(RGB[::8, ::8], "")
    image = read_image("a.qptiff")
    assert (image.channels, image.band_names, image.pixel_size) == (
        "bands",
        names,
        (0.5, 0.4, "um"),
    )
    assert error_of("a.qptiff", RGB[..., ::-1]) == 0


@pytest.mark.parametrize("name", ["a.ndpi", "a.tif"])
def test_ndpi_with_restart_markers_for_tiles(name):
    jpeg = io.BytesIO()
    Image.fromarray(RGB).save(jpeg, "JPEG", quality=95, subsampling=0, restart_marker_blocks=8)
    data = jpeg.getvalue()
    scan = data.index(b"\xff\xda")
    marks = [n + 2 for n in range(scan, len(data)) if b"\xff\xd0" <= data[n : n + 2] <= b"\xff\xd7"]
    marks = [n for n in marks if data[n - 2] == 255]
    starts = [scan + 2 + int.from_bytes(data[scan + 2 : scan + 4]), *marks]
    tags = [(65420, "I", 1, 1), (271, "s", 0, "Hamamatsu")]
    layout = {"shape": RGB.shape, "dtype": "u1", "compression": "jpeg", "subsampling": (1, 1)}
    with tifffile.TiffWriter(name) as file:
        tiles = [*tags, (65426, "I", len(starts), starts)]
        file.write(
            iter([data]), extratags=tiles, rowsperstrip=128, metadata=None, **layout, **PER_CM
        )
        for other in (RGB[::4, ::4], RGB[:20]):
            file.write(other, extratags=tags, metadata=None)
    assert read_layout(Path(name)).tile_shape == (8, 64)
    assert error_of(name) < 1.5
    assert read_image(name).pixel_size == (0.5, 0.4, "um")


def test_leica_region_is_preferred_to_the_overview():
    def image(view, pixels, directories):
        levels = "".join(f'<dimension r="{r}" ifd="{n}"/>' for r, n in enumerate(directories))
        return f"<image><pixels {pixels}>{levels}</pixels><view {view}/></image>"

    glass = 'sizeX="26000000" sizeY="76000000"'
    notes = (
        f'<scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01"><collection {glass}>'
        + image(glass, 'sizeX="384" sizeY="128"', [0])
        + image('sizeX="96000" sizeY="64000"', 'sizeX="192" sizeY="128"', [1, 2])
        + "</collection></scn>"
    )
    with tifffile.TiffWriter("a.scn", bigtiff=True) as file:
        file.write(np.hstack([RGB, RGB]), description=notes, **TILED)
        file.write(RGB, **TILED)
        file.write(RGB[::4, ::4], **TILED)
    assert (error_of("a.scn"), read_image("a.scn").pixel_size) == (0, (0.5, 0.5, "um"))


def test_philips_gives_the_rows_spacing_first():
    notes = (
        '<DataObject><Attribute Name="DICOM_PIXEL_SPACING" Group="0x0028">'
        "&quot;0.00025&quot; &quot;0.0005&quot;</Attribute></DataObject>"
    )
    with tifffile.TiffWriter("a.tiff") as file:
        file.write(RGB, description=notes, software="Philips DP v1.0", **TILED)
        file.write(RGB[:64, :128], **TILED)
    assert (error_of("a.tiff"), read_image("a.tiff").pixel_size) == (0, (0.5, 0.25, "um"))


def test_ventana_is_read_unless_its_tiles_overlap():
    def write(overlap):
        xmp = f'<iScan ScanRes="0.25"/><TileJointInfo OverlapX="{overlap}"/>'.encode()
        with tifffile.TiffWriter("a.bif") as file:
            tags = [(700, "B", len(xmp), xmp)]
            file.write(RGB[:30], description="Label Image", extratags=tags, metadata=None)
            file.write(RGB, description="level=0 mag=40", **TILED)

    write(0)
    assert (error_of("a.bif"), read_image("a.bif").pixel_size) == (0, (0.25, 0.25, "um"))
    write(24)
    with pytest.raises(SegkitError, match="overlap"):
        read_image("a.bif")


def test_pyramid_of_no_known_maker():
    with tifffile.TiffWriter("a.tif") as file:
        for step in (1, 3, 9):
            file.write(RGB[::step, ::step], **TILED)
    assert error_of("a.tif") == 0
