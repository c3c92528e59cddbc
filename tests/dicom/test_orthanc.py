import subprocess
import sys
from pathlib import Path

from tests.support.orthanc import isolated
from tests.support.servers import require


def test_with_orthanc_in_a_network_that_has_only_loopback(tmp_path):
    """Orthanc listens on every address, so the scenarios run in a network namespace of their own."""
    require("/usr/sbin/Orthanc", "apt-get install orthanc orthanc-dicomweb")
    scenarios = Path(__file__).with_name("orthanc_scenarios.py")
    pytest = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "no:cacheprovider",
        "--tb=short",
        "--basetemp",
        tmp_path / "run",
        scenarios,
    ]
    done = subprocess.run([*isolated(), *pytest], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    assert "skipped" not in done.stdout
