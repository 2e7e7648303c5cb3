"""Named arrays as bytes, in a versioned form that runs no code when it is read."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aligner.errors import InputError

FORMAT_VERSION = 1


def pack(kind: str, arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, kind=kind, format_version=FORMAT_VERSION, **arrays)
    return buffer.getvalue()


def unpack(kind: str, data: bytes) -> dict[str, NDArray[Any]]:
    try:
        with np.load(io.BytesIO(data)) as stored:
            arrays = dict(stored)
        version = arrays.pop("format_version")
        if arrays.pop("kind") != kind:
            raise ValueError(kind)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError("bad_adaptation", f"The file is not a whole {kind} file made by Saywell.") from error
    if version > FORMAT_VERSION:
        raise InputError("newer_format", f"The {kind} file was made by a later Saywell. Upgrade to read it.")
    return arrays
