"""Making a calibration: from a site's readers, or from the simulator's truth."""

from mammetry.calibration.fitting import CalibrationReport, calibrate

__all__ = ["CalibrationReport", "calibrate"]
