"""An insert with a known drawing, such as the ACR Digital Mammography phantom's. It needs no enrolment."""

from dataclasses import dataclass

import numpy as np

from mammetry.errors import FilmRejected
from mammetry.films import Film
from mammetry.phantoms.acr.orientation import orient
from mammetry.phantoms.acr.reading import read_insert
from mammetry.phantoms.acr.wax import read_wax
from mammetry.phantoms.definition import AcrDefinition, InsertOutline
from mammetry.phantoms.result import Findings, Measurement
from mammetry.registration.insert import Insert, find_insert

_EDGE_MM = 0.5
"""Left out along the insert's edge."""


@dataclass(frozen=True)
class DrawnInsert:
    definition: AcrDefinition
    outline: InsertOutline
    name: str
    id: str
    kind: str = "acr-dm"

    def locate(self, film: Film) -> Insert:
        size = self.outline.width, self.outline.length
        insert = find_insert(film.pixels, film.require_pixel_size(), size, self.outline.magnification)
        if insert is None:
            raise FilmRejected(
                "phantom_not_found",
                f"The film shows no insert of {size[0]:g} by {size[1]:g} mm with three edges in view.",
            )
        return insert

    def measure(self, film: Film, placement: Insert) -> Findings:
        half = np.array([self.outline.width, self.outline.length]) / 2
        wax = read_wax(film, placement.pose, _EDGE_MM - half, half - _EDGE_MM)
        poses = placement.poses(square=half.max() < 1.1 * half.min())
        wax, pose, sure = orient(wax, self.definition, poses)
        findings = read_insert(film, wax, self.definition, pose, placement)
        sides = {
            name: Measurement(value=pixels * film.require_pixel_size(), unit="mm")
            for name, pixels in (("insert_width", placement.width), ("insert_length", placement.length))
            if pixels is not None
        }
        notes = [] if sure else ["Too little shows to tell which way round the insert lies."]
        return findings.model_copy(
            update={"measurements": findings.measurements | sides, "notes": findings.notes + notes}
        )
