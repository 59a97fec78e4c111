"""Networks whose top filters stand for object parts. The only package that uses torch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
