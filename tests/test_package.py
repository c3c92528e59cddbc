import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from hatchling.builders.wheel import WheelBuilder

import mammetry
from mammetry_api.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_template_and_data_file(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    for source in ("core", "workers", "api"):
        for file in (ROOT / source).rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                assert file.relative_to(ROOT / source).as_posix() in packed


@pytest.mark.parametrize("name", mammetry.__all__)
def test_every_public_name_is_there_and_documented(name):
    found = getattr(mammetry, name)
    assert callable(found)
    assert found.__doc__


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name):
    shown = CliRunner().invoke(main, [name, "--help"])
    assert shown.exit_code == 0
    assert main.get_command(None, name).help


def test_help_imports_nothing_heavy():
    script = "from mammetry_api.cli import main; main(['-h'], standalone_mode=False)"
    script += "; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "numba", "flask", "sqlalchemy", "pydicom"} & set(loaded.split())
