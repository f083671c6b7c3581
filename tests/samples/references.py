"""Reads files as NumPy, SciPy and soundfile do, for comparison with Skep."""

from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import soundfile

# Where each sample table keeps its numbers.
TABLE_LAYOUTS = {
    "ecg-e0103.csv": {},
    "elnino.dat": {"skiprows": 1},
    "seattle-weather.csv": {"delimiter": ",", "skiprows": 1, "usecols": (1, 2, 3, 4)},
    "sunspots.csv": {"delimiter": ",", "skiprows": 1},
}


def read(path: Path) -> np.ndarray:
    if path.name in TABLE_LAYOUTS:
        return np.loadtxt(path, **TABLE_LAYOUTS[path.name])
    match path.suffix:
        case ".npy":
            return np.load(path)
        case ".mtx":
            matrix = scipy.io.mmread(path)
            return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix
        case ".csv":
            return np.loadtxt(path, delimiter=",", dtype=complex, ndmin=2)
        case _:
            return soundfile.read(path)[0]


def widened(array: np.ndarray) -> np.ndarray:
    """The type in which Skep multiplies it: float32, float64 or complex128."""
    if array.dtype == np.float32:
        return array
    return array.astype(complex if np.iscomplexobj(array) else float)
