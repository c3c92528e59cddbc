"""The evaluation of TOR(MAM) scoring: `python -m benchmarks.tormam`."""
