"""The demo, and every example in the manual that is fenced as sh, python or toml."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def examples(name, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", PAGES[name].read_text(), re.MULTILINE | re.DOTALL)


def run(command, folder, **env):
    own = {"PATH": PATH, "XDG_DATA_HOME": str(folder / "data"), "MPLBACKEND": "agg"}
    done = subprocess.run(command, cwd=folder, env=os.environ | own | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's folder and output. A real service's settings are in the environment, and must be ignored."""
    folder = tmp_path_factory.mktemp("manual")
    theirs = {"MAMMETRY_DATABASE_URL": f"sqlite:///{folder}/real.db", "MAMMETRY_TOKEN": "x" * 40}
    return folder, run(["mammetry", "demo", "--out", "demo"], folder, **theirs)


def test_the_demo_prints_results_and_the_paths_of_its_pictures(demo):
    folder, printed = demo
    usual, quarter = (
        float(re.search(rf"^{film} +([\d.]+)", printed, re.M)[1]) for film in ("today", "quarter-dose")
    )
    assert quarter / usual == pytest.approx(0.5, abs=0.05)
    pictures = re.findall(r"\S+\.png", printed)
    assert len(pictures) == 4
    for picture in pictures:
        with Image.open(folder / picture) as image:
            assert min(image.size) > 300
    assert not (folder / "real.db").exists()


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name, "sh") or examples(name, "python")])
def test_a_pages_examples_run(demo, name, tmp_path):
    shutil.copytree(demo[0] / "demo", tmp_path / "demo")
    run(["bash", "-euo", "pipefail", "-c", "\n".join(examples(name, "sh"))], tmp_path)
    (tmp_path / "examples.py").write_text("\n".join(examples(name, "python")))
    run([sys.executable, "examples.py"], tmp_path)


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_links_lead_somewhere_and_its_toml_parses(name):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[name].read_text()):
        assert (PAGES[name].parent / target).exists(), target
    for example in examples(name, "toml"):
        assert tomllib.loads(example)
