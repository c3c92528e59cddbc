"""Simulated films whose truth is known: make a layout, then ``expose`` it."""

from mammetry.simulation.acr import acr_dm, acr_small
from mammetry.simulation.artefacts import Defect
from mammetry.simulation.detector import Noise
from mammetry.simulation.exposure import Exposure
from mammetry.simulation.layout import Detail, Group, Layout, Slab
from mammetry.simulation.plain import breast, flat_block
from mammetry.simulation.shot import DetailTruth, GroupTruth, Shot, expose
from mammetry.simulation.tormam import tormam

__all__ = [
    "Defect",
    "Detail",
    "DetailTruth",
    "Exposure",
    "Group",
    "GroupTruth",
    "Layout",
    "Noise",
    "Shot",
    "Slab",
    "acr_dm",
    "acr_small",
    "breast",
    "expose",
    "flat_block",
    "tormam",
]
