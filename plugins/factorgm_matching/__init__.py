"""Match points, line segments and attributed graphs, by translating them into factor graphs."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
