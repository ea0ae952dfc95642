"""The type of an array, for modules that need no kernel."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
