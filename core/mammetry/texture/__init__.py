"""Finding particles by how they perturb the grey-level co-occurrence of the background around them."""

from mammetry.texture.analysis import Texture, analyse

__all__ = ["Texture", "analyse"]
