"""Writes the site. A manifest of checksums tells its files from the user's, which stay."""

import hashlib
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.files import write_bytes

MANIFEST = ".mlcanon-handbook.json"


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _in_the_way(path: Path) -> UsageError:
    return UsageError(
        f"{path} is not as `mlcanon handbook` wrote it, so nothing was written: "
        "move it, or choose another folder"
    )


def _recorded(path: Path) -> dict[str, list[str]]:
    if not os.path.lexists(path):
        return {}
    try:
        files = None if path.is_symlink() or not path.is_file() else json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        files = None
    if not isinstance(files, dict) or not all(isinstance(one, list) for one in files.values()):
        raise _in_the_way(path)
    return files


def claim(folder: Path, names: Collection[str]) -> dict[str, str]:
    """Make the folder, and return the checksums of the files that an earlier build left in it.

    Raises UsageError if anything else has one of the names.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise UsageError(f"cannot write to the folder {folder}: it is read-only")
        recorded, own = _recorded(folder / MANIFEST), {}
        # Only what the folder lists is looked up, so no manifest can lead out of it.
        for path in folder.iterdir():
            if path.name in recorded and path.is_file() and not path.is_symlink():
                own[path.name] = _checksum(path.read_bytes())
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"cannot write to the folder {folder}: {cause}") from None
    own = {name: checksum for name, checksum in own.items() if checksum in recorded[name]}
    for name in names:
        if name not in own and os.path.lexists(folder / name):
            raise _in_the_way(folder / name)
    return own


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Also removes the pages of entries that are gone, unless they have been edited."""
    old, new = claim(folder, files), {name: _checksum(one) for name, one in files.items()}

    def record(*versions: Mapping[str, str]) -> None:
        names = sorted({name for one in versions for name in one})
        listed = {name: [one[name] for one in versions if name in one] for name in names}
        write_bytes(folder / MANIFEST, json.dumps(listed, indent=0).encode(), "manifest")

    record(old, new)  # so that a build can follow one that was interrupted
    for name, content in files.items():
        if old.get(name) != new[name]:
            write_bytes(folder / name, content, "page")
    for name in old.keys() - new.keys():
        try:
            (folder / name).unlink()
        except OSError as error:
            raise UsageError(f"cannot remove the page {folder / name}: {error.strerror}") from None
    record(new)
