"""Transportation distances between pixel signatures.

Names are imported on first use, so that reading the options costs no numba. ``__init__.pyi`` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
