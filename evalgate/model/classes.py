"""The classes of a classifier, as labels and answers name them."""

from collections.abc import Sequence


class UnknownClass(ValueError):
    pass


def number_as_name(value: object) -> str | None:
    """2, 2.0, "2" and "2.0" are all the class "2". None for what is no whole number."""
    if isinstance(value, str):
        digits, _, zeros = value.strip().partition(".")
        is_plain = digits.removeprefix("-").isdecimal() and digits.isascii() and len(digits) < 16
        return digits if is_plain and str(int(digits)) == digits and not zeros.strip("0") else None
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return str(int(value)) if is_number and value % 1 == 0 else None  # type: ignore[call-overload, operator]


class ClassList:
    """Names by position, from 0. Where a name is itself a whole number, numbers are names."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.numbers_are_positions = bool(names) and not any(map(number_as_name, names))

    def name_of(self, value: str | float) -> str:
        """Text that is no whole number stays as it is, whether or not the list holds it."""
        number = number_as_name(value)
        if number is None and not isinstance(value, str):
            raise UnknownClass(f"{value} is not a whole number, so it is no class")
        if number is None or not self.numbers_are_positions:
            return number or str(value)
        if not 0 <= int(number) < len(self.names):
            raise UnknownClass(f"there is no class {number}: 'classes' numbers them from 0 to {len(self.names) - 1}")
        return self.names[int(number)]
