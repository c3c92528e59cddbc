"""The quantities that are charted, and what each says about a unit."""

from typing import Literal, NamedTuple

Aspect = Literal["noise", "sharpness", "contrast", "exposure"]
ASPECTS: tuple[Aspect, ...] = ("noise", "sharpness", "contrast", "exposure")


class Measure(NamedTuple):
    name: str
    label: str
    unit: str = ""
    aspect: Aspect | None = None
    """What has moved when this has. A measure with none is charted, but explains nothing."""

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def phrase(self) -> str:
        """The label as it reads inside a sentence."""
        return self.label if self.label.isupper() else self.label[0].lower() + self.label[1:]


MEASURES = {
    each.name: each
    for each in (
        Measure("quality_index", "Quality index"),
        Measure("snr", "SNR"),
        Measure("cnr", "CNR"),
        Measure("noise", "Noise", "%", "noise"),
        Measure("sharpness", "Sharpness", "cycles/mm", "sharpness"),
        Measure("contrast", "Contrast", "%", "contrast"),
        Measure("mas", "Tube load", "mAs", "exposure"),
        Measure("pixel_value", "Pixel value", "", "exposure"),
        Measure("uniformity", "Non-uniformity", "%"),
        Measure("kvp", "Tube voltage", "kV"),
        Measure("organ_dose", "Glandular dose", "mGy"),
        Measure("thickness", "Thickness", "mm"),
    )
}


def measure(name: str) -> Measure:
    words = " ".join(word.upper() if word in ("snr", "cnr", "nnps") else word for word in name.split("_"))
    return MEASURES.get(name) or Measure(name, words[:1].upper() + words[1:])
