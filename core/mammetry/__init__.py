"""Phantom scoring and search by example for mammography quality control and research.

Names are imported on first use, so that a program pays only for the part that it calls. ``__init__.pyi``
lists them.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
