"""Limits of size and nesting. docs/reference/limits.md states them for users."""

from evalgate.support.errors import EvalgateError

MIB = 2**20

SPEC_BYTES = 8 * MIB
RECORD_BYTES = 64 * MIB
BINARY_BYTES = 32 * MIB
FOLDER_FILES = 10_000
YAML_FILE_BYTES = 128 * MIB
JSON_FILE_BYTES = 1024 * MIB
NESTING = 200
ALIAS_BYTES = 256 * MIB
GZIP_FREE_BYTES = 256 * MIB
GZIP_RATIO = 200
PARQUET_FREE_BYTES = 128 * MIB
PARQUET_RATIO = 1000
PARQUET_VALUE_BYTES = 32
WORKBOOK_BYTES = 256 * MIB
SHEET_CELLS = 10_000_000
ANSWER_BYTES = 64 * MIB
YIELDED_FINDINGS = 5_000_000
SCAN_BYTES = 1024 * MIB
JUNIT_BYTES = 256 * MIB
KEPT_OUTPUT_BYTES = 8192


def size(byte_count: int) -> str:
    """Returns a limit as messages state it, in MiB."""
    return f"{byte_count // MIB:,} MiB"


def too_deep(place: str) -> EvalgateError:
    """Returns the error for a value that is nested deeper than NESTING."""
    return EvalgateError(
        f"nested deeper than the limit of {NESTING} levels.", code="nested-too-deep", place=place, fix="Flatten it."
    )


def nests_too_deep(value: object) -> bool:
    """Says whether a value has more than NESTING levels of lists and mappings."""
    level = [value]
    for _ in range(NESTING + 1):
        level = [item for item in level if isinstance(item, list | dict)]
        if not level:
            return False
        level = [
            inner
            for item in level
            for inner in (item.values() if isinstance(item, dict) else item)  # type: ignore[attr-defined]
        ]
    return True
