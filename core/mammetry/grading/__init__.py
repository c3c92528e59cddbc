"""Turning measurements into the grades, 0 to 3, that a reader would give."""

from mammetry.grading.agreement import Agreement
from mammetry.grading.calibration import (
    Calibration,
    CalibrationIdentity,
    CalibrationSource,
    FeatureChoice,
    Graders,
    load_calibration,
)
from mammetry.grading.classifier import Classifier, Features
from mammetry.grading.readings import Reading, read_readings, write_readings

__all__ = [
    "Agreement",
    "Calibration",
    "CalibrationIdentity",
    "CalibrationSource",
    "Classifier",
    "FeatureChoice",
    "Features",
    "Graders",
    "Reading",
    "load_calibration",
    "read_readings",
    "write_readings",
]
