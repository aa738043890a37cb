"""What the core raises, and the estimator warns of."""

from tsne_base.errors import InputError

__all__ = ["DivergedError", "InputError", "MapWarning", "NotFittedError"]


class DivergedError(ArithmeticError):
    """The optimiser left the finite numbers, so there is no map."""


class NotFittedError(ValueError, AttributeError):
    """New rows were to be placed before there was a map."""


class MapWarning(UserWarning):
    """The map was made, but may mislead."""
