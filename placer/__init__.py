"""Work out where a photo was taken from its words."""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so `placer` takes charge of Ctrl-C
# before the slow imports begin.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
