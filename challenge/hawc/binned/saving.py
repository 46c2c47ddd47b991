"""Writes the kit's own format for maps: HDF5, in chunks, so that `read_maps` can read any part alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np

from grader.errors import Refusal

FORMAT, VERSION = "glitchlab-hawc-maps", 1


def write_maps(
    path: Path,
    settings: Mapping[str, float | str],
    names: Mapping[str, Sequence[str]],
    arrays: Mapping[str, np.ndarray],
) -> None:
    """`settings` become the file's attributes. The last axis of each array runs over the pixels."""
    if not path.parent.is_dir():
        raise Refusal(f"Cannot save {path}: there is no folder {path.parent}.")
    # Written beside the target and then renamed, so that a failure leaves an older file whole.
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "maps")
        with h5py.File(draft, "w") as file:
            file.attrs.update(format=FORMAT, version=VERSION, **settings)
            for key, words in names.items():
                file[key] = list(words)
            for key, array in arrays.items():
                chunks = (1, min(array.shape[-1], 4096))[-array.ndim :]
                file.create_dataset(
                    key, data=array, chunks=chunks, compression="gzip", shuffle=True, fletcher32=True
                )
        draft.replace(path)
