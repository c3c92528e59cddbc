"""The usual slips of someone new: each is named at once, before any work is done."""

import os

import pytest
from click.testing import CliRunner

from mammetry import read_film
from mammetry_api.cli import main

WRITERS = [
    "demo --out",
    "enrol a.dcm --out",
    "score a.dcm --out",
    "calibrate readings.csv a.dcm --out",
    "trend a.dcm --out",
    "report film 1 --out",
    "match a.dcm --at 1,1 --out",
    "explain a.dcm --at 1,1 --to 2,2 --out",
    "submit a.dcm --out",
    "serve --data",
    "backup",
    "restore . --data",
]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(line):
    done = CliRunner().invoke(main, line.split())
    assert (done.exit_code, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize("line", WRITERS)
def test_a_place_under_a_file_is_wrong_usage(line, tmp_path):
    (tmp_path / "notes").touch()
    assert "notes is not a folder" in refusal(f"{line} notes/new/place")


def test_a_place_in_a_read_only_folder_is_wrong_usage(monkeypatch, tmp_path):
    access = os.access  # root may write anywhere, so a folder's mode would not do
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK and access(path, mode))
    assert f"may not write in {tmp_path}" in refusal("score a.dcm --out new/place")
    assert "not writable" in refusal("score a.dcm --out .")


def test_the_list_of_commands_cuts_no_summary_short():
    commands = CliRunner().invoke(main, ["--help"], terminal_width=78).stdout.partition("Commands:")[2]
    assert "restore" in commands
    assert "..." not in commands


def test_an_unknown_pacs_is_answered_with_the_known_ones(tmp_path):
    assert "--config" in refusal("dicom echo pacs")
    site = '[destinations.archive]\nkind = "c-store"\nhost = "127.0.0.1"\nport = 104\nae_title = "PACS"\n'
    (tmp_path / "site.toml").write_text(site)
    assert "It has archive." in refusal("dicom echo pacs --config site.toml")


@pytest.mark.parametrize("source", [None, ["a.dcm", "b.dcm"]])
def test_what_is_not_one_film_is_named(source):
    with pytest.raises(TypeError, match=type(source).__name__):
        read_film(source)
