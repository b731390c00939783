"""Warns when a program uses something that the spec marks as deprecated."""

import sys
import warnings
from types import FrameType
from typing import Any

from pagr._serialization.model import UNSET, Absent

# attrs reads every field to pickle or copy a model.
_LIBRARY_PACKAGES = ("pagr", "pagr_async", "attr", "attrs")


def warn_deprecated(subject: str) -> None:
    """Attribute the warning to the user's line. Python hides one that points into a library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and not _is_user_frame(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"The Pagr API has deprecated {subject}.", DeprecationWarning, stacklevel=level)


def deprecate_field(cls: type, name: str) -> None:
    """Warn when the user's own code reads this field of a model, or assigns it."""
    slot, subject = getattr(cls, name), f"{cls.__name__}.{name}"

    def get_value(model: object) -> Any:
        if _is_user_frame(sys._getframe(1)):
            warn_deprecated(subject)
        return slot.__get__(model)

    def set_value(model: object, value: object) -> None:
        caller = sys._getframe(1)
        if caller.f_code.co_name == "__init__" and caller.f_back:
            caller = caller.f_back
        if _is_user_frame(caller) and not (
            value is None or value is UNSET or type(value) is Absent
        ):
            warn_deprecated(subject)
        slot.__set__(model, value)

    setattr(cls, name, property(get_value, set_value))


def _is_user_frame(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARY_PACKAGES
