"""``--out``: refusing a place that cannot be written before any work is done, and then filling it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click


class _Writable(click.Path):
    """A path that is writable, or could be made. Nothing is made here."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        if not os.access(path, os.F_OK):  # Path.exists raises under a folder that may not be read
            nearest = next(above for above in Path(value).absolute().parents if os.access(above, os.F_OK))
            shown = click.format_filename(nearest)
            if not nearest.is_dir():
                self.fail(f"It cannot be made, since {shown} is not a folder.", param, ctx)
            if not os.access(nearest, os.W_OK | os.X_OK):
                self.fail(f"It cannot be made, since you may not write in {shown}.", param, ctx)
        return path


OUT_FOLDER = _Writable(file_okay=False, writable=True, path_type=Path)
OUT_FILE = _Writable(dir_okay=False, writable=True, path_type=Path)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
