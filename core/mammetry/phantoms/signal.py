"""The figures that only a raw film gives, whose values are linear in exposure."""

from mammetry.phantoms.result import Measurement

UNKNOWN_INTENT = "The film does not say whether it is raw. Its signal and noise figures take it to be."


def signal_measurements(mean: float, deviation: float, offset: float) -> dict[str, Measurement]:
    """From the mean and standard deviation of the stored values in an even area."""
    return {
        "pixel_value": Measurement(value=mean),
        "noise": Measurement(value=100 * deviation / (mean - offset), unit="%"),
        "snr": Measurement(value=(mean - offset) / deviation),
    }
