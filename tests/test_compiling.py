"""Compiled code on an install that cannot be written to, with no home folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import mammetry

PROGRAM = """
from mammetry.compiling import cached

@cached()
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.fixture
def run(tmp_path):
    """Run the program, and give its answer and how often it found its code in a cache."""
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()  # a file in the folder's place stops even root
    env = {"HOME": os.devnull, "TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, tmp_path / "program.py"]
    return lambda: subprocess.check_output(command, env=env, text=True).split()


def test_code_is_kept_in_a_private_temporary_folder(run):
    assert [run(), run()] == [["42", "0"], ["42", "1"]]


def test_a_folder_that_others_can_write_to_is_not_used(run, tmp_path):
    folder = tmp_path / f"mammetry-numba-{os.getuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    assert run() == ["42", "0"]
    assert not any(folder.iterdir())


def test_no_kernel_asks_numba_for_a_cache_by_itself():
    package = Path(mammetry.__file__).parent
    asking = [path for path in package.rglob("*.py") if "cache=True" in path.read_text()]
    assert asking == [package / "compiling.py"]
