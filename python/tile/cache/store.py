"""A folder of entries that any number of processes share without locks.

An entry is one file, `<key>.<kind>`, which appears whole by a rename. Its first line holds a
checksum of its name and of the rest, so one that a crash or a bad disk damaged counts as absent.
Entries hold machine code, so only files that no other user could have written are believed.
"""

import hashlib
import json
import os
import re
import stat
import time
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tile.errors import TileError, TileWarning

KERNEL, TUNING = "kernel", "tuning"

_MAGIC = b"tile-cache 1 "
_DRAFT = "draft"
_NAME = re.compile(rf"[0-9a-f]{{64}}\.({KERNEL}|{TUNING}|{_DRAFT})")
# A draft this old, in seconds, belongs to a writer that was killed.
_ABANDONED = 600
# Listing a large folder is slow, so a process does it again only after it has written this share
# of the limit. Eviction frees as much.
_STEP = 1 / 16

# For each folder and limit, the bytes that this process may write before it lists the folder.
_credit: dict[tuple[Path, int], float] = {}


def digest(value: Mapping[str, object] | str) -> str:
    """The same in every process."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Entry(NamedTuple):
    key: str
    kind: str
    size: int
    last_used: float

    @property
    def name(self) -> str:
        return f"{self.key}.{self.kind}"


def _seal(name: str, body: bytes) -> bytes:
    return _MAGIC + hashlib.sha256(name.encode() + body).hexdigest().encode()


def _is_trusted(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


class Store:
    """The entries under `root`, which take at most `limit` bytes."""

    def __init__(self, root: Path, limit: int) -> None:
        # A folder of our own, because `root` may be one that holds other things.
        self.folder = root / "entries"
        self.limit = limit

    def open(self, kind: str, key: str) -> tuple[str, bytes] | None:
        """An entry's label and contents, or None if it is absent or damaged."""
        name = f"{key}.{kind}"
        try:
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(self.folder / name, "rb", opener=lambda p, _: os.open(p, flags)) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode) or not _is_trusted(status):
                    return None
                seal, _, body = file.read().partition(b"\n")
        except OSError:
            return None
        if seal != _seal(name, body):
            return None
        label, _, contents = body.partition(b"\n")
        return label.decode(), contents

    def read(self, kind: str, key: str) -> bytes | None:
        """An entry's contents. Reading makes it the last to be evicted."""
        found = self.open(kind, key)
        if found is None:
            return None
        with suppress(OSError):
            os.utime(self.folder / f"{key}.{kind}")
        return found[1]

    def write(self, kind: str, key: str, label: str, contents: bytes) -> None:
        name = f"{key}.{kind}"
        body = " ".join(label.split()).encode(errors="replace") + b"\n" + contents
        data = _seal(name, body) + b"\n" + body
        if len(data) > self.limit:
            return
        try:
            self._make_folder()
            self._make_room(len(data))
            self._publish(name, data)
        except OSError as error:
            message = f"cannot write the kernel cache in {self.folder}: {error.strerror or error}"
            warnings.warn(f"{message}; set TILE_CACHE_DIR to move it", TileWarning, stacklevel=1)

    def entries(self) -> list[Entry]:
        """Every entry, least recently used first."""
        return [entry for entry in self._list() if entry.kind != _DRAFT]

    def clear(self) -> int:
        files = self._list()
        for entry in files:
            try:
                (self.folder / entry.name).unlink(missing_ok=True)
            except OSError as error:
                raise TileError(f"cannot remove {error.filename}: {error.strerror}") from None
        return sum(entry.kind != _DRAFT for entry in files)

    def _list(self) -> list[Entry]:
        found = []
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.folder) as files:
            for file in files:
                # Another process may evict a file at any moment.
                with suppress(FileNotFoundError):
                    if _NAME.fullmatch(file.name):
                        status = file.stat(follow_symlinks=False)
                        key, _, kind = file.name.partition(".")
                        found.append(Entry(key, kind, status.st_size, status.st_mtime))
        return sorted(found, key=lambda entry: entry.last_used)

    def _make_folder(self) -> None:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        status = self.folder.stat()
        if status.st_uid != os.geteuid():
            raise PermissionError("it belongs to another user")
        if status.st_mode & 0o077:
            self.folder.chmod(0o700)

    def _make_room(self, size: int) -> None:
        account = self.folder, self.limit
        credit = _credit[account] = _credit.get(account, 0) - size
        if credit >= 0:
            return
        files = self._list()
        total = size + sum(entry.size for entry in files)
        goal = self.limit * (1 - _STEP) if total > self.limit else self.limit
        # Tuning results go last: they are small, and take far longer to find again.
        for entry in sorted(files, key=lambda entry: entry.kind == TUNING):
            is_abandoned = entry.last_used < time.time() - _ABANDONED
            if is_abandoned if entry.kind == _DRAFT else total > goal:
                with suppress(OSError):
                    (self.folder / entry.name).unlink()
                total -= entry.size
        _credit[account] = min(self.limit - total, self.limit * _STEP)

    def _publish(self, name: str, data: bytes) -> None:
        draft = self.folder / f"{os.urandom(32).hex()}.{_DRAFT}"
        try:
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(data)
            # The draft is gone if another process has just cleared the cache.
            with suppress(FileNotFoundError):
                draft.replace(self.folder / name)
        finally:
            draft.unlink(missing_ok=True)
