"""Unpacking tar archives. `extractall` has no safe mode before Python 3.11.4."""

import io
import tarfile
from pathlib import Path


def unpack(contents, folder):
    with tarfile.open(fileobj=io.BytesIO(contents)) as files:
        for member in files:
            if member.isfile():
                path = Path(folder, member.name).resolve()
                assert path.is_relative_to(Path(folder).resolve())
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files.extractfile(member).read())
