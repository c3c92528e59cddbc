"""The small ACR phantom, whose objects' places come from enrolment."""

from functools import lru_cache
from string import ascii_uppercase

import cv2
import numpy as np

from mammetry.films import Film
from mammetry.phantoms.acr.reading import read_insert
from mammetry.phantoms.acr.wax import read_wax
from mammetry.phantoms.definition import AcrDefinition, Target, invalid, read_definition, shipped
from mammetry.phantoms.phantom import Phantom
from mammetry.phantoms.result import Findings
from mammetry.registration.pose import Pose

_SURROUND_MM = 11.0
"""How far the wax is taken to reach beyond the outermost objects' centres."""


def measure_small(film: Film, phantom: Phantom, pose: Pose) -> Findings:
    """``film`` has dense things high."""
    definition = enrolled_definition(phantom)
    # The phantom's axes are those of its first film, on which the wax may have lain askew.
    (x, y), sides, angle = cv2.minAreaRect(np.array([(group.x, group.y) for group in phantom.groups], "f4"))
    square = Pose(x=x, y=y, rotation=angle, pixels_per_mm=1).matrix
    half = np.array(sides) / 2 + _SURROUND_MM
    wax = read_wax(film, Pose.from_matrix(pose.matrix @ np.vstack([square, (0, 0, 1)])), -half, half)
    findings = read_insert(film, wax, definition, pose)
    left_out = [
        f"The {kind} count ends at {ascii_uppercase[len(series.objects) - 1]}: the next was not enrolled."
        for kind, series in definition.series.items()
        if len(series.objects) < len(_rules(phantom.rules).series[kind].objects)
    ]
    return findings.model_copy(update={"notes": findings.notes + left_out})


def enrolled_definition(phantom: Phantom) -> AcrDefinition:
    """The phantom's rules, with each series placed at its clicks, as far as they go without a gap.

    Raises InvalidRequest if too few objects were clicked for any film to pass.
    """
    rules = _rules(phantom.rules)
    clicks = {(group.kind, group.name): {"x": group.x, "y": group.y} for group in phantom.groups}
    placed = {}
    for kind, series in rules.series.items():
        objects: list[Target] = []
        for name, target in zip(ascii_uppercase, series.objects, strict=False):
            if (kind, name) not in clicks:
                limit = rules.limits.get(kind)
                if len(objects) < ((limit and limit.least) or 1):
                    raise invalid(
                        f"{kind} {name} is needed for a pass, but the regions CSV does not place it"
                    )
                break
            objects.append(target.model_copy(update=clicks[kind, name]))
        placed[kind] = series.model_copy(update={"objects": objects})
    return rules.model_copy(update=placed)


@lru_cache(maxsize=32)
def _rules(text: str | None) -> AcrDefinition:
    rules = read_definition(shipped("acr-small") if text is None else text.encode())
    if not isinstance(rules, AcrDefinition) or rules.insert is not None:
        raise invalid('the rules of an enrolled phantom should start with extends = "acr-small"')
    return rules
