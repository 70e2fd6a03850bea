import os
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

from segkit import KMeans, SegkitError, read_image, segment, threads
from segkit.image.tiles import windows
from segkit.read.files import is_image, read_labels, read_layout, read_window
from segkit.read.maps import bands as band_reader

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
BANDS = np.random.default_rng(0).integers(1, 255, (4, 48, 64), np.uint8)
HOLE = np.zeros((48, 64), bool)
HOLE[10:20, 30:50] = True
GRID = rasterio.Affine(10, 0, 5e5, 0, -20, 4e6)
WORLD = "10\n0\n0\n-20\n500005\n3999990\n"
TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}
LOSSLESS = {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": 100}


def write(name, bands, *, tags=(), mask=None, **options):
    options = {"driver": "GTiff", "crs": "EPSG:32633", "transform": GRID} | options
    count, height, width = bands.shape
    layout = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    with rasterio.open(name, "w", **layout, **options) as file:
        for key, value in dict(tags).items():
            setattr(file, key, value)
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
    return name


def valid_of(image):
    return np.ones(image.pixels.shape[:2], bool) if image.valid is None else image.valid


def read(name, **options):
    """Return the image and its bands, having checked that each window agrees with the whole."""
    image = read_image(name, **options)
    for window in windows((48, 64), (30, 40)) if read_layout(Path(name)) else ():
        part = read_window(Path(name), window, **options)
        assert np.array_equal(part.pixels, image.pixels[window], equal_nan=True)
        assert np.array_equal(valid_of(part), valid_of(image)[window])
        assert (part.band_names, part.pixel_size) == (image.band_names, image.pixel_size)
    bands = np.moveaxis(np.atleast_3d(image.pixels), 2, 0)
    return image, bands[::-1] if image.channels == "bgr" else bands


@pytest.mark.parametrize(
    ("name", "count", "options"),
    [
        ("a.tif", 4, TILES),
        ("a b#?!.gtiff", 4, {"interleave": "band", "compress": "zstd"}),
        ("a.jp2", 4, LOSSLESS),
        ("a.jp2", 2, LOSSLESS | {"GeoJP2": "NO"}),
        ("a.img", 4, {"driver": "HFA"}),
        ("a.dat", 4, {"driver": "ENVI"}),
        ("a.bil", 4, {"driver": "EHdr"}),
        ("a.asc", 1, {"driver": "AAIGrid"}),
        ("a.png", 4, {"driver": "PNG"}),
    ],
)
def test_formats_keep_every_band_and_their_place(name, count, options, tmp_path):
    image, bands = read(write(name, BANDS[:count], **options))
    assert np.array_equal(bands, BANDS[:count])
    assert (image.georeference.transform, image.pixel_size) == (GRID[:6], (10, 20, "m"))
    assert (image.band_names, image.valid) == (None, None)
    assert [path.name for path in tmp_path.iterdir() if is_image(path)] == [name]


@pytest.mark.parametrize("count", [2, 4, 6])
def test_jpeg_2000_has_alpha_only_if_it_says_so(count):
    bands = np.tile(BANDS, (2, 1, 1))[:count]
    Path("a.jp2").write_bytes(imagecodecs.jpeg2k_encode(np.dstack(bands), level=0, planar=False))
    assert np.array_equal(read("a.jp2")[1], bands)
    Image.fromarray(np.dstack([*BANDS[:3], ~HOLE * np.uint8(255)])).save("a.jp2")
    assert np.array_equal(read("a.jp2")[0].valid, ~HOLE)


@pytest.mark.parametrize(
    ("dtype", "full"), [("u1", 255), ("u2", 65535), ("u2", 255), ("i2", 32767)]
)
def test_alpha_is_a_mask_only_if_all_of_it_is(dtype, full):
    bands = BANDS.astype(dtype)
    bands[3] = ~HOLE * full
    image, got = read(write("a.tif", bands, photometric="rgb", alpha="yes", **TILES))
    assert (image.channels, got.tolist()) == ("bgr", bands[:3].tolist())
    assert np.array_equal(image.valid, ~HOLE)
    bands[3, -1, -1] = 77
    image, got = read(write("a.tif", bands, photometric="rgb", alpha="yes", **TILES))
    assert (image.valid, got.tolist()) == (None, bands.tolist())


@pytest.mark.parametrize("is_internal", [False, True])
def test_mask_inside_or_beside_the_file(is_internal):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_internal):
        write("a.tif", BANDS[:3], mask=~HOLE)
    assert Path("a.tif.msk").exists() != is_internal
    assert np.array_equal(read("a.tif")[0].valid, ~HOLE)


def test_scale_and_offset_apply_after_no_data():
    stored = BANDS[:2].astype("i2")
    stored[1, HOLE] = -9999
    write("a.tif", stored, nodata=-9999, tags={"scales": (0.5, 1e-4), "offsets": (273, -0.1)})
    image, bands = read("a.tif", bands=[2, 1])
    assert np.array_equal(image.valid, ~HOLE)
    assert np.allclose(bands, [stored[1] * 1e-4 - 0.1, stored[0] * 0.5 + 273], rtol=1e-7)
    assert np.array_equal(read("a.tif", bands=[1], nodata=7)[0].valid, stored[0] != 7)
    assert np.array_equal(read_labels("a.tif")[..., 0], stored[0])


def test_a_large_offset_loses_no_step():
    write("a.tif", BANDS[:1], tags={"scales": [1e-3], "offsets": [1e6]})
    assert np.array_equal(read("a.tif")[1], BANDS[:1] * 1e-3 + 1e6)


def test_float_no_data_that_was_rounded_as_text():
    heights = np.where(HOLE, np.finfo("f4").min, BANDS[:1]).astype("f4")
    assert np.array_equal(read(write("a.tif", heights, nodata=-3.402823e38))[0].valid, ~HOLE)


def test_aux_xml_gives_names_no_data_and_scale_to_a_plain_tiff():
    tifffile.imwrite("a.tif", BANDS[:2].astype("u2"), planarconfig="separate")
    band = "<PAMRasterBand band='{}'><Description>{}</Description>{}</PAMRasterBand>".format
    first, second = "<NoDataValue>5</NoDataValue>", "<NoDataValue>6</NoDataValue><Scale>2</Scale>"
    notes = band(1, "red", first) + band(2, "nir", second)
    Path("a.tif.aux.xml").write_text(f"<PAMDataset>{notes}</PAMDataset>")
    image, bands = read("a.tif")
    assert (image.band_names, image.georeference) == (("red", "nir"), None)
    assert np.array_equal(image.valid, (BANDS[0] != 5) & (BANDS[1] != 6))
    assert np.array_equal(bands, BANDS[:2] * [[[1]], [[2]]])


@pytest.mark.parametrize(
    ("name", "world"),
    [
        ("a.tif", "a.tfw"),
        ("a.png", "a.pgw"),
        ("A.JPG", "A.JGW"),
        ("a.bmp", "a.wld"),
        ("a.jpeg", "a.jpegw"),
    ],
)
def test_world_files(name, world):
    Image.fromarray(np.dstack(BANDS[:3])).save(name)
    Path(world).write_text(WORLD)
    image, bands = read(name)
    assert (image.georeference, image.pixel_size) == ((GRID[:6], None), None)
    assert image.channels == "bgr"
    with rasterio.open(name) as file:
        assert np.array_equal(bands, file.read())


def test_palette_gives_colours_and_an_inversion_changes_nothing():
    with rasterio.open(write("a.tif", BANDS[:1] % 3, nodata=0), "r+") as file:
        file.write_colormap(1, {1: (255, 0, 0), 2: (0, 0, 200)})
    image, bands = read("a.tif")
    assert np.array_equal(image.valid, BANDS[0] % 3 > 0)
    assert np.array_equal(bands[2], (BANDS[0] % 3 == 2) * 200)
    assert np.array_equal(read_labels("a.tif"), BANDS[0] % 3)
    assert np.array_equal(read(write("b.tif", BANDS[:1], photometric="miniswhite"))[1], BANDS[:1])


def test_bands_called_blue_green_and_red_are_those_colours():
    image, _ = read(write("a.tif", BANDS[:3], tags={"descriptions": ("Blue", "Green", "Red")}))
    assert (image.channels, image.pixels.tolist()) == ("bgr", np.dstack(BANDS[:3]).tolist())
    assert np.array_equal(read("a.tif", bands=[1])[1], BANDS[:1])


def test_pages_of_a_geotiff():
    write("a.tif", BANDS[:1])
    write("a.tif", BANDS[1:2], APPEND_SUBDATASET="YES", tags={"scales": [2]})
    with pytest.raises(SegkitError, match="2 pages"):
        read_image("a.tif")
    both = read_image("a.tif", pages_as_bands=True).pixels
    assert np.array_equal(both, np.dstack(BANDS[:2]) * [1, 2])


def test_parts_on_several_threads_make_the_whole(monkeypatch):
    monkeypatch.setattr(band_reader, "_PART_SAMPLES", 100)
    with threads(3):
        image, bands = read(write("a.tif", BANDS[:2].astype("u2"), nodata=9, **TILES))
    assert np.array_equal(bands, BANDS[:2])
    assert np.array_equal(image.valid, (BANDS[:2] != 9).all(axis=0))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {}),
        ("a.jp2", LOSSLESS),
        ("a.dat", {"driver": "ENVI"}),
        ("a.bil", {"driver": "EHdr"}),
        ("a.png", {"driver": "PNG"}),
        ("a.jpg", {"driver": "JPEG"}),
    ],
)
def test_map_that_is_cut_short(name, options):
    os.truncate(write(name, BANDS[:3], **options), Path(name).stat().st_size * 3 // 4)
    with pytest.raises(SegkitError, match="truncated or damaged"):
        read_image(name)


def test_name_that_is_not_utf8():
    name = Path(write("a.tif", BANDS)).rename(os.fsdecode(b"caf\xe9.tif"))
    assert np.array_equal(read(name)[1], BANDS)


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_without_the_extra_what_would_be_misread_is_refused(monkeypatch):
    write("alpha.tif", BANDS)
    write("scaled.tif", BANDS[:1], tags={"scales": [2]})
    write("map.jp2", BANDS[:3], **LOSSLESS)
    write("map.img", BANDS, driver="HFA")
    write("sidecar.png", BANDS[:3], driver="PNG")
    for name in ("world.png", "viewed.png"):
        Image.fromarray(BANDS[0]).save(name)
    Path("world.pgw").write_text(WORLD)
    with rasterio.open("viewed.png") as file:
        file.stats()
    monkeypatch.setitem(sys.modules, "rasterio", None)
    for name in ("alpha.tif", "scaled.tif", "map.jp2", "map.img", "sidecar.png", "world.png"):
        with pytest.raises(SegkitError, match=r"pip install.*geo"):
            read_image(name)
    assert Path("viewed.png.aux.xml").exists()
    assert np.array_equal(read_image("viewed.png").pixels, BANDS[0])


def test_pictures_do_not_load_rasterio():
    for name in ("a.jpg", "a.png", "a.tif"):
        Image.fromarray(BANDS[0]).save(name, dpi=(300, 300))
    code = "[segkit.read_image('a.' + end) for end in ('jpg', 'png', 'tif')]"
    check = f"import sys, segkit; {code}; sys.exit('rasterio' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_no_file_makes_gdal_read_another():
    other = Path(write("other.tif", BANDS[:1])).absolute()
    mosaic = (
        '<VRTDataset rasterXSize="64" rasterYSize="48"><VRTRasterBand dataType="Byte" band="1">'
        f"<SimpleSource><SourceFilename>{other}</SourceFilename></SimpleSource>"
        "</VRTRasterBand></VRTDataset>"
    )
    pointer = f'<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{other}</MDI>'
    write("a.tif", BANDS[:1])
    for name, text, cause in (
        ("a.tif.msk", mosaic, "no TIFF"),
        ("a.tif.ovr", mosaic, "no TIFF"),
        ("a.aux", "EHFA_HEADER_TAG" + mosaic, "damaged"),
        ("a.tif.aux.xml", pointer + "</Metadata></PAMDataset>", "names another file"),
        ("a.tif", mosaic, "gdal_translate"),
    ):
        Path(name).write_text(text)
        with pytest.raises(SegkitError, match=cause):
            read_image("a.tif")
        Path(name).unlink()


def test_overviews_beside_a_map_are_harmless_and_no_images(tmp_path):
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(write("a.tif", BANDS), "r+") as file:
        file.build_overviews([2])
    assert np.array_equal(read("a.tif")[1], BANDS)
    assert {path.name: is_image(path) for path in tmp_path.iterdir()} == {
        "a.tif": True,
        "a.tif.ovr": False,
    }


def test_outputs_keep_the_bands_names():
    names = ("blue", "grün <&>", "red", "nir")
    seg = segment(write("a.tif", BANDS, tags={"descriptions": names}), KMeans(2))
    seg.save_cutout("cut.tif", 1)
    with rasterio.open("cut.tif") as file:
        assert file.descriptions[:4] == names
    image = read_image("cut.tif")
    assert (image.band_names, image.valid.tolist()) == (names, seg.mask(1).tolist())


@pytest.mark.parametrize("dtype", ["u1", "i2", "f8"])
@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("layout", [{}, TILES, {"endianness": "big", "blockysize": 5}])
def test_every_layout_of_a_geotiff(dtype, interleave, layout):
    bands = BANDS.astype(dtype)
    bands[:, :16] = 0
    write("a.tif", bands, interleave=interleave, sparse_ok=True, nodata=0, **layout)
    image, got = read("a.tif")
    assert np.array_equal(got, bands)
    assert np.array_equal(image.valid, bands[0] > 0)


def test_header_in_latin_1():
    write("a.dat", BANDS[:2], driver="ENVI", tags={"descriptions": ("0.4 um", "0.8 um")})
    Path("a.dat.aux.xml").unlink()
    assert read("a.dat")[0].band_names == ("0.4 um", "0.8 um")
    Path("a.hdr").write_bytes(Path("a.hdr").read_bytes().replace(b" um", b" \xb5m"))
    assert np.array_equal(read("a.dat")[1], BANDS[:2])
