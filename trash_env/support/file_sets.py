"""Writing files that belong together, such as a model and its test vectors."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from trash_env.errors import InputError
from trash_env.support.files import write_atomically


def write_together(files: Mapping[Path, bytes]) -> list[Path]:
    """Replace all of the files or, on an error or Ctrl-C, none of them.

    Every byte is on the disk before the first file is replaced. No file system renames several files in one
    step, so only a process that is killed between two renames can leave a mixed set.
    """
    tag = uuid.uuid4().hex
    drafts = {path: path.parent / f".{tag}-{at}.partial" for at, path in enumerate(files)}
    backups = {path: draft.with_suffix(".old") for path, draft in drafts.items() if os.path.lexists(path)}
    begun: list[Path] = []
    try:
        for path, data in files.items():
            write_atomically(drafts[path], data)
            if path in backups:
                shutil.copy2(path, backups[path], follow_symlinks=False)
        for path in files:
            begun.append(path)
            drafts[path].replace(path)
    except BaseException as error:
        for replaced in (each for each in begun if not drafts[each].exists()):
            # Out of `backups` first, so that one which cannot be put back is not deleted.
            backup = backups.pop(replaced, None)
            with contextlib.suppress(OSError):
                backup.replace(replaced) if backup else replaced.unlink()
        if isinstance(error, OSError):
            raise InputError(f"{path}: cannot be written: {error.strerror or error}.") from None
        if isinstance(error, InputError):
            raise InputError(str(error).replace(str(drafts[path]), str(path))) from None
        raise
    finally:
        for leftover in (*drafts.values(), *backups.values()):
            with contextlib.suppress(OSError):
                leftover.unlink()
    return list(files)
