"""From the FILM|FOLDER arguments of a command to a list of films, and to a folder for each one's files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from mammetry.errors import InvalidRequest

_SUFFIXES = {".dcm", ".dicom", ".ima", ".png", ".tif", ".tiff", ".pgm"}


def find_films(paths: Iterable[str], skip: Path | None = None) -> list[str]:
    """Each file as given, and the films under each folder in order of name.

    In a folder, hidden files and those under ``skip`` are ignored. Other files that do not claim to be films,
    by suffix or by content, are passed over with a note.
    """
    names = []
    for path in paths:
        if not (folder := Path(path)).is_dir():
            names.append(path)
            continue
        inner = skip.resolve() if skip and folder.resolve() in skip.resolve().parents else None
        files = [
            file
            for file in sorted(folder.rglob("*"))
            if file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(folder).parts)
            and not (inner and file.resolve().is_relative_to(inner))
        ]
        films, strays = list[str](), list[str]()
        for file in files:
            (films if _claims_to_be_film(file) else strays).append(str(file))
        if strays:
            shown = ", ".join(map(click.format_filename, strays[:5])) + ", ..." * (len(strays) > 5)
            click.echo(f"Passed over as not films ({len(strays)}): {shown}", err=True)
        if not films:
            raise InvalidRequest("no_films", f"The folder {path!r} holds no films.")
        names += films
    return names


def _claims_to_be_film(file: Path) -> bool:
    if file.suffix.lower() in _SUFFIXES:
        return True
    from mammetry.films.reading import dicom_header

    try:
        with file.open("rb") as stream:
            marked = stream.read(132).endswith(b"DICM")
            return file.name.upper() != "DICOMDIR" and (marked or dicom_header(stream) is not None)
    except OSError:
        return True  # so that it is reported, with the cause


def out_folders(out: Path | None, names: Sequence[str]) -> list[Path | None]:
    """``out`` for one film, else a folder in it named for each. All are numbered if any two names clash."""
    if out is None or len(names) == 1:
        return [out] * len(names)
    stems = [Path(name).stem.strip(".") or "film" for name in names]
    if max(Counter(map(str.casefold, stems)).values()) > 1:
        stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
    return [out / stem for stem in stems]
