"""A process that outlives its parent by a moment, to end all that the parent started.

It reads `+GROUP` and `-GROUP` lines until its stdin closes, which also happens after kill -9. It is run by
path with `python -I -S`, and imports little, because every run waits for it.
"""

import os
import sys

_SIGKILL = 9


def marked(marker: bytes) -> list[int]:
    """Returns the processes whose environment holds the marker, even if they left their group. Only Linux can tell."""
    found = []
    for name in os.listdir("/proc") if os.path.isdir("/proc") else []:
        try:
            if name.isdigit():
                with open(f"/proc/{name}/environ", "rb") as environment:
                    if marker in environment.read():
                        found.append(int(name))
        except OSError:
            continue
    return found


def _kill(targets: list[int]) -> None:
    for target in targets:
        try:
            os.kill(target, _SIGKILL)
        except OSError:
            continue


def main(variable: str, scratch: str) -> None:
    """Waits until stdin closes, then kills what is left and removes the scratch folder."""
    groups = set()
    for line in sys.stdin:
        if line[0] == "+":
            groups.add(int(line[1:]))
        else:
            groups.discard(int(line[1:]))
    _kill([-group for group in groups])
    for _ in range(20):
        strays = marked(variable.encode() + b"=")
        if not strays:
            break
        _kill(strays)
    try:
        os.rmdir(scratch)
    except OSError:
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # The run is waiting, and there is nothing to flush.
