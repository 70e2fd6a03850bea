import re
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr

from segkit import KMeans, SegkitError, read_image, segment
from segkit.image.tiles import Window
from segkit.read.files import read_layout, read_window
from segkit.read.options import ReadOptions

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
TZCYX = np.random.default_rng(0).integers(0, 256, (2, 4, 3, 32, 48), np.uint8)
CYX = TZCYX[0, 0]
NAMES = ["DAPI", "GFP", "Cy5"]
GREEN = np.outer([0, 256, 0], np.arange(256)).astype("u2")


def bands_of(path, **options):
    return np.moveaxis(np.atleast_3d(read_image(path, **options).pixels), 2, 0).tolist()


def arranged(axes):
    return TZCYX.transpose(["TZCYX".index(axis) for axis in axes])


@pytest.mark.parametrize("display", [{"colormap": GREEN}, {"photometric": "miniswhite"}])
@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_display_tables_change_no_value(kind, display):
    notes = tifffile.OmeXml()
    notes.addimage("u1", (32, 48), (1, 1, 1, 32, 48, 1))
    description = notes.tostring() if kind == "ome" else "ImageJ=1.54f\n"
    tifffile.imwrite("a.tif", CYX[0], description=description, metadata=None, **display)
    assert read_image("a.tif").channels == "gray"
    assert bands_of("a.tif") == CYX[:1].tolist()


def test_a_mask_with_an_inverting_table_keeps_its_foreground():
    mask = (CYX[0] > 100) * np.uint8(255)
    options = {"photometric": "miniswhite", "description": "ImageJ=1.54f\n", "metadata": None}
    tifffile.imwrite("mask.tif", mask, **options)
    tifffile.imwrite("a.tif", CYX[1])
    assert np.array_equal(ReadOptions(mask=Path("mask.tif")).image("a.tif").valid, mask > 0)


@pytest.mark.parametrize(
    "layout", [{}, {"truncate": True}, {"compression": "zlib"}, {"byteorder": ">"}]
)
def test_imagej_channels_are_bands_and_depths_and_times_are_pages(layout):
    deep = TZCYX.astype("u2") * 9
    tifffile.imwrite("a.tif", deep, imagej=True, metadata={"Labels": NAMES * 8}, **layout)
    with pytest.raises(
        SegkitError, match=r"8 pages: 2 time points \(T\), each with 4 depths \(Z\)"
    ):
        read_image("a.tif")
    assert bands_of("a.tif", page=7) == deep[1, 2].tolist()
    assert bands_of("a.tif", pages_as_bands=True) == deep.reshape(-1, 32, 48).tolist()
    assert read_image("a.tif", page=7, bands=[3, 1]).band_names == ("Cy5", "DAPI")


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}])
def test_three_channels_of_8_bits_are_not_colour(kind):
    tifffile.imwrite("a.tif", CYX, photometric="minisblack", metadata={"axes": "CYX"}, **kind)
    assert read_image("a.tif").channels == "bands"
    assert bands_of("a.tif") == bands_of("a.tif", pages_as_bands=True) == CYX.tolist()
    assert bands_of("a.tif", page=2) == bands_of("a.tif", bands=[2]) == CYX[1:2].tolist()
    with pytest.raises(SegkitError, match="the last is page 3"):
        read_image("a.tif", page=4)


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}])
def test_colour_stays_colour(kind):
    rgb = np.moveaxis(TZCYX[0], 1, -1)
    tifffile.imwrite("a.tif", rgb, photometric="rgb", metadata={"axes": "ZYXS"}, **kind)
    image = read_image("a.tif", page=3)
    assert (image.channels, image.pixels[..., ::-1].tolist()) == ("bgr", rgb[2].tolist())


@pytest.mark.parametrize("label", ["c:{}/3 - well A1", "scan_{}.tif"])
def test_labels_that_name_the_file_name_no_band(label):
    labels = [label.format(n) for n in (1, 2, 3)]
    tifffile.imwrite("a.tif", CYX, imagej=True, metadata={"axes": "CYX", "Labels": labels})
    assert read_image("a.tif").band_names is None


def test_imagej_stack_that_is_cut_short(tmp_path):
    tifffile.imwrite("a.tif", CYX, imagej=True, truncate=True, metadata={"axes": "CYX"})
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-100])
    with pytest.raises(SegkitError, match="truncated"):
        read_image("a.tif")


@pytest.mark.parametrize("axes", ["TZCYX", "CTZYX", "TCZYX", "TZYXC"])
def test_ome_in_any_order_of_axes(axes):
    notes = {"axes": axes, "Channel": {"Name": NAMES}}
    if axes.endswith("C"):
        notes = {"axes": "TZYXS"}
    layout = {"planarconfig": "contig"} if axes.endswith("C") else {}
    tifffile.imwrite(
        "a.ome.tif", arranged(axes), photometric="minisblack", metadata=notes, **layout
    )
    assert bands_of("a.ome.tif", page=7) == TZCYX[1, 2].tolist()
    assert read_image("a.ome.tif", page=1).band_names == (None if layout else tuple(NAMES))


def test_ome_pyramid_with_a_label_opens_at_full_size_whole_and_in_windows(tmp_path):
    layout = {"photometric": "minisblack", "tile": (16, 16)}
    with tifffile.TiffWriter("a.ome.tif") as file:
        file.write(CYX[0, :9, :9], metadata={"Name": "label image"})
        file.write(
            CYX,
            subifds=1,
            metadata={"axes": "CYX", "PhysicalSizeX": 2, "PhysicalSizeY": 3},
            **layout,
        )
        file.write(CYX[:, ::2, ::2], subfiletype=1, **layout)
    assert bands_of("a.ome.tif") == CYX.tolist()
    assert read_layout(tmp_path / "a.ome.tif") == ((32, 48), (16, 16), 3)
    part = read_window(tmp_path / "a.ome.tif", Window(slice(5, 30), slice(20, 41)), bands=[3, 2])
    assert np.moveaxis(part.pixels, 2, 0).tolist() == CYX[:0:-1, 5:30, 20:41].tolist()
    assert part.pixel_size == (2, 3, "um")


def test_ome_series_are_pages_with_their_own_pixel_size():
    with tifffile.TiffWriter("a.ome.tif") as file:
        for name, data, side in (("A1", CYX[:2], 1), ("B2", CYX[1:, :20], 5)):
            sides = {"PhysicalSizeX": side, "PhysicalSizeY": side}
            file.write(data, metadata={"axes": "CYX", "Name": name, **sides})
    with pytest.raises(SegkitError, match=r"2 series \(A1, B2\)"):
        read_image("a.ome.tif")
    assert bands_of("a.ome.tif", page=2) == CYX[1:, :20].tolist()
    assert read_image("a.ome.tif", page=2).pixel_size == (5, 5, "um")


def ome_xml(uuid, planes, n_times=1):
    return (
        f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{uuid}"><Image>'
        f'<Pixels DimensionOrder="XYCZT" SizeX="48" SizeY="32" SizeZ="1" SizeC="2" '
        f'SizeT="{n_times}" Type="uint8"><Channel Name="a"/><Channel Name="b"/>'
        f"{planes}</Pixels></Image></OME>"
    )


def test_ome_planes_lie_where_the_xml_says():
    planes = '<TiffData IFD="2" FirstC="0"/><TiffData IFD="0" FirstC="1"/>'
    layout = {"photometric": "minisblack", "metadata": None}
    tifffile.imwrite("a.tif", CYX, description=ome_xml("a", planes), **layout)
    assert bands_of("a.tif") == CYX[[2, 0]].tolist()


@pytest.mark.parametrize("has_companion", [False, True])
def test_ome_channels_in_other_files(has_companion, tmp_path):
    places = [(t, c) for t in (0, 1) for c in (0, 1)]
    planes = "".join(
        f'<TiffData FirstT="{t}" FirstC="{c}" IFD="0">'
        f'<UUID FileName="{t}{c}.tif">{t}{c}</UUID></TiffData>'
        for t, c in places
    )
    (tmp_path / "all.companion.ome").write_text(ome_xml("all", planes, 2))
    for t, c in places:
        notes = ome_xml(f"{t}{c}", planes, 2)
        if has_companion:
            notes = re.sub(
                "<Image>.*</Image>", '<BinaryOnly MetadataFile="all.companion.ome"/>', notes
            )
        tifffile.imwrite(f"{t}{c}.tif", TZCYX[t, 0, c], description=notes, metadata=None)
    (tmp_path / "11.tif").rename("renamed.tif")
    assert bands_of("renamed.tif") == TZCYX[1, 0, :2].tolist()
    with pytest.raises(SegkitError, match=r"channel 2 is in 11\.tif"):
        read_image("10.tif")
    assert read_image("10.tif", bands=[1]).band_names == ("a",)


def test_only_the_chosen_channels_count_against_the_limit():
    tifffile.imwrite("a.tif", TZCYX.reshape(24, 32, 48), imagej=True, metadata={"axes": "CYX"})
    assert bands_of("a.tif", bands=[2], max_pixels=32 * 48) == CYX[1:2].tolist()


def test_zeiss_lsm_channels_are_not_red_green_and_blue():
    sizes = struct.pack("<2I8i3d", 0x0400494C, 512, 48, 32, 4, 3, 1, 1, 8, 8, 2e-7, 3e-7, 1e-6)
    layout = {"photometric": "rgb", "planarconfig": "separate", "metadata": None}
    with tifffile.TiffWriter("a.lsm") as file:
        for n, channels in enumerate(TZCYX[0]):
            info = [] if n else [(34412, "B", 512, sizes.ljust(512, b"\0"), True)]
            file.write(channels, extratags=info, **layout)
            file.write(channels[:, :8, :8], subfiletype=1, **layout)
    with pytest.raises(SegkitError, match="4 depths"):
        read_image("a.lsm")
    image = read_image("a.lsm", page=4)
    assert (image.channels, image.pixel_size) == ("bands", (0.2, 0.3, "um"))
    assert bands_of("a.lsm", page=4) == TZCYX[0, 3].tolist()


def ome_zarr(path, data, axes, *, version=3, labels=(), **pyramid):
    steps = [{"type": "scale", "scale": [1] * (data.ndim - 2) + [0.5, 0.25]}]
    levels = [{"path": "full", "coordinateTransformations": steps}, {"path": "half"}]
    notes = {"multiscales": [{"axes": axes, "datasets": levels, **pyramid}]}
    notes["omero"] = {"channels": [{"label": label, "inverted": True} for label in labels]}
    attributes = {"ome": notes} if version == 3 else notes
    group = zarr.create_group(path, zarr_format=version, attributes=attributes)
    group.create_array("full", data=data)
    group.create_array("half", data=data[..., ::2, ::2])


SPACE = [{"name": name, "type": "space", "unit": "micrometer"} for name in ("depth", "row", "col")]


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr_axes_are_told_by_their_type(version):
    axes = [{"name": "cycle", "type": "time"}, {"name": "stain", "type": "channel"}, *SPACE]
    steps = [{"type": "scale", "scale": [1, 1, 1, 2, 2]}]
    notes = {"labels": NAMES, "coordinateTransformations": steps}
    ome_zarr("a.zarr", arranged("TCZYX"), axes, version=version, **notes)
    with pytest.raises(SegkitError, match=r"2 time points \(T\), each with 4 depths"):
        read_image("a.zarr")
    image = read_image("a.zarr", page=7)
    assert (image.band_names, image.pixel_size) == (tuple(NAMES), (0.5, 1, "um"))
    assert bands_of("a.zarr", page=7) == TZCYX[1, 2].tolist()


def test_ome_zarr_of_colours_and_without_units():
    ome_zarr("a.zarr", CYX, list("cyx"), labels=["Blue", "Green", "Red"])
    image = read_image("a.zarr")
    assert (image.channels, image.pixel_size) == ("bgr", None)
    assert bands_of("a.zarr") == CYX.tolist()


def test_series_of_bioformats2raw():
    zarr.create_group("a.zarr", zarr_format=2, attributes={"bioformats2raw.layout": 3})
    for n, name in enumerate(("slide", "macro image")):
        ome_zarr(f"a.zarr/{n}", CYX[n], SPACE[1:], version=2, name=name)
    assert bands_of("a.zarr") == CYX[:1].tolist()
    ome_zarr("a.zarr/2", CYX[2], SPACE[1:], version=2)
    with pytest.raises(SegkitError, match="2 series"):
        read_image("a.zarr")
    assert bands_of("a.zarr", page=2) == CYX[2:].tolist()


def test_zarr_array_that_names_its_dimensions():
    zarr.create_array("a.zarr", data=TZCYX[0, :, 0], dimension_names=["band", "y", "x"])
    assert bands_of("a.zarr") == TZCYX[0, :, 0].tolist()


def test_means_are_those_of_the_stored_channels():
    tifffile.imwrite("a.tif", CYX, imagej=True, colormap=GREEN, metadata={"axes": "CYX"})
    row = segment("a.tif", KMeans(1)).table()[0]
    assert [row[f"mean_band_{n}"] for n in (1, 2, 3)] == pytest.approx(CYX.mean(axis=(1, 2)))


@pytest.mark.parametrize(
    "notes", ["ImageJ=1.54f\nimages=2\nchannels=2\n", ome_xml("a", '<TiffData PlaneCount="2"/>')]
)
def test_one_plane_that_was_copied_with_the_description_of_two(notes):
    tifffile.imwrite("a.tif", CYX[0], description=notes, metadata=None)
    with pytest.raises(SegkitError, match="lacks planes"):
        read_image("a.tif")
    assert bands_of("a.tif", page=1) == bands_of("a.tif", bands=[1]) == CYX[:1].tolist()


def test_broken_ome_xml_leaves_plain_pages():
    tifffile.imwrite("a.tif", CYX[0], description="<OME><Image></OME>", metadata=None)
    assert bands_of("a.tif") == CYX[:1].tolist()


def test_channels_with_a_world_file():
    tifffile.imwrite("a.tif", CYX, imagej=True, metadata={"axes": "CYX"})
    Path("a.tfw").write_text("2\n0\n0\n-2\n101\n199\n")
    assert bands_of("a.tif") == CYX.tolist()
    assert read_image("a.tif").georeference.transform == (2, 0, 100, 0, -2, 200)


def test_metamorph_stack():
    """It has one directory, and an entry for each plane: a distance, two dates and two times."""
    entries = struct.pack("<6I", 1, 1, 2455000, 0, 2455000, 0) * 4
    # The calibration is switched on, and its two sides and its unit lie at these offsets.
    settings = struct.pack("<8I", 3, 1, 4, 8, 5, 16, 6, 24)
    head = struct.pack("<2sHI4II3s", b"II", 42, 256, 1, 4, 1, 2, 3, b"um") + b"\0"
    tags = [(256, 4, 1, 48), (257, 4, 1, 32), (258, 3, 1, 8), (262, 3, 1, 1), (273, 4, 1, 512)]
    tags += [(279, 4, 1, 32 * 48), (33628, 4, 4, 32), (33629, 5, 4, 64)]
    directory = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *t) for t in tags)
    start = (head + settings + entries).ljust(256, b"\0") + directory.ljust(256, b"\0")
    Path("a.stk").write_bytes(start + TZCYX[0, :, 0].tobytes())
    with pytest.raises(SegkitError, match="4 depths"):
        read_image("a.stk")
    assert bands_of("a.stk", page=3) == TZCYX[0, 2, :1].tolist()
    assert read_image("a.stk", page=3).pixel_size == (0.25, 0.5, "um")
