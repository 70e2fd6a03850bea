"""Opening a file with GDAL, which left to itself follows names in a file to any path or server."""

import glob
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from segkit.errors import SegkitError
from segkit.image import geo
from segkit.read.maps.detect import holds
from segkit.read.raster import DamagedError
from segkit.support.text import printable, storable

WINDOWED_DRIVERS = ("GTiff", "JP2OpenJPEG", "HFA", "ENVI", "EHdr")
# None of these takes the name of its pixels' file from a header, as VRT, WMS and HDF5 do.
_DRIVERS = (
    *WINDOWED_DRIVERS,
    *("PNG", "JPEG", "BMP", "GIF", "WEBP", "PNM"),
    *("AAIGrid", "SRTMHGT", "DTED", "SAGA", "GSAG", "GSBG", "GS7BG"),
)
_SETTINGS = {
    # Sidecars are then looked for under the names that are checked here, and no others.
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",
    # These two shortcuts fill a file that was cut short with zeros.
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",
    "GDAL_ONE_BIG_READ": "NO",
    "GTIFF_DIRECT_IO": "YES",
    # GDAL's pool of threads would hang a forked child.
    "GDAL_NUM_THREADS": "1",
}


@contextmanager
def opened(path: Path, directory: int = 0) -> Iterator[Any]:
    """Yield a rasterio dataset. `directory` is a TIFF's, from 0."""
    rasterio = geo.rasterio_for("reading a map raster")
    from rasterio._err import CPLE_BaseError

    for category in (rasterio.errors.NotGeoreferencedWarning, rasterio.errors.NodataShadowWarning):
        warnings.filterwarnings("ignore", category=category, module=r"segkit\.read\.maps")
    try:
        with (
            _in_utf8(path.absolute()) as name,
            rasterio.Env(**_SETTINGS),
            _dataset(rasterio, name, _DRIVERS, directory) as dataset,
        ):
            yield dataset
    except (rasterio.errors.RasterioError, CPLE_BaseError) as error:
        raise DamagedError.because(error.__cause__ or error) from error


@contextmanager
def _in_utf8(path: Path) -> Iterator[str]:
    """Yield a name that rasterio takes: the file's own, or a link among links to its sidecars."""
    if storable(path) == os.fspath(path):
        yield os.fspath(path)
        return
    with TemporaryDirectory() as folder:
        for file in path.parent.glob(f"{glob.escape(path.stem)}*"):
            Path(folder, storable(file.name).replace("\\", "")).symlink_to(file)
        yield os.fspath(Path(folder, storable(path.name).replace("\\", "")))


def _dataset(rasterio: Any, name: str, drivers: tuple[str, ...], directory: int = 0) -> Any:
    """GDAL opens masks and overviews in any format and from any place, so check those first."""
    for sidecar in (name + end for end in (".msk", ".MSK", ".ovr", ".OVR")):
        if Path(sidecar).exists():
            try:
                _dataset(rasterio, sidecar, ("GTiff",)).close()
            except rasterio.errors.RasterioIOError as error:
                raise SegkitError(
                    f"{printable(Path(sidecar).name)} beside it is no TIFF; rebuild or remove it"
                ) from error
    for base in (name, os.fspath(Path(name).with_suffix(""))):
        for sidecar in (base + ".aux", base + ".AUX"):
            if holds(sidecar, rb"(?i)\AEHFA_HEADER_TAG[^\0]"):
                raise SegkitError(
                    f"{printable(Path(sidecar).name)} beside it is damaged; remove it"
                )
    part = f"GTIFF_DIR:{directory + 1}:{name}" if directory else name
    dataset = rasterio.DatasetReader(part, driver=list(drivers))
    if any(key.upper() == "OVERVIEW_FILE" for key in dataset.tags(ns="OVERVIEWS")):
        dataset.close()
        raise SegkitError(
            "its metadata names another file to read, as OVERVIEW_FILE; remove that entry"
        )
    return dataset
