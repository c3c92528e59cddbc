import json
import subprocess
import sys

SERVER = """
import sys, threading
from pydicom import Dataset
from mammetry_workers.runners.process import daemon
from mammetry_workers.settings import Settings

with daemon(Settings(data=sys.argv[1])):
    Dataset().SOPInstanceUID = sys.argv[2]  # pydicom warns, and quotes the value
    thread = threading.Thread(target=int, args=[sys.argv[2]])
    thread.start()
    thread.join()
"""


def test_warnings_and_faults_in_threads_are_logged_without_the_values_that_they_quote(tmp_path):
    command = [sys.executable, "-c", SERVER, str(tmp_path), "DOE^JANE"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "JANE" not in log
    assert [json.loads(line)["event"] for line in log.splitlines()] == ["library warned", "thread raised"]
