"""Runs the examples in the manual, and writes their real output into the pages. A test fails when a page is stale.

Each page runs in an empty folder of its own, from top to bottom:

- A fenced block whose opening line ends in `title="NAME"` is written to the file NAME.
- In a `console` block, each line that starts with `$ ` is run by bash, as if in a terminal. The lines after it are its
  output, with stdout first.
- `<!-- run: COMMAND -->` runs a command that the reader does not see. `$CHECKOUT` is the root of this repository.
- `<!-- needs: PROGRAM ... -->` names the outside programs that the page runs.
"""

import os
import pty
import re
import subprocess
import sys
import tempfile
import tty
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PART = re.compile(r"^```(?P<info>[^\n]*)\n(?P<body>.*?)^```$|^<!-- run: (?P<hidden>.*?) -->$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
# Dates, durations and hashes differ from run to run.
VOLATILE = re.compile(r"\d{4}-\d\d-\d\d(?:[T -][\d:.-]+Z?)?|\b\d[\d.]* (?:ms|s)\b|\b[0-9a-f]{7,64}\b")
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
GIT_IDENTITY = {"user.name": "you", "user.email": "you@example.com", "init.defaultBranch": "main"}


def pages() -> list[Path]:
    """Returns the pages that have commands to run."""
    found = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    return [page for page in found if "```console" in page.read_text("utf-8")]


def needs(page: Path) -> list[str]:
    """Returns the outside programs that a page runs."""
    return " ".join(re.findall(r"^<!-- needs: (.*?) -->$", page.read_text("utf-8"), re.MULTILINE)).split()


def environment() -> dict[str, str]:
    """Returns variables under which commands print the same on every machine."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "GIT_"))}
    variables |= {"NO_COLOR": "1", "COLUMNS": "80", "GIT_PAGER": "cat", "CHECKOUT": str(ROOT), "PATH": SEARCH_PATH}
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_COUNT": str(len(GIT_IDENTITY))}
    for number, (key, value) in enumerate(GIT_IDENTITY.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def output_of(command: str, folder: Path) -> str:
    """Returns what a command prints when its stdout is a terminal."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    with tempfile.TemporaryFile() as stderr:
        streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": stderr.fileno()}
        process = subprocess.Popen(["bash", "-c", command], cwd=folder, env=environment(), **streams)  # type: ignore[call-overload]
        os.close(theirs)
        printed = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while data := os.read(ours, 65536):
                printed += data
        os.close(ours)
        process.wait()
        stderr.seek(0)
        text = (printed + stderr.read()).decode().replace(str(folder), ".")
    return "".join(line.rstrip() + "\n" for line in text.splitlines())


def comparable(text: str) -> list[str]:
    """Returns the words of an output, without those that differ from run to run."""
    return VOLATILE.sub("~", text).split()


def refreshed(page: Path) -> str:
    """Runs a page, and returns its text with the real output wherever the page shows something else."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()

        def run_part(part: re.Match[str]) -> str:
            if part["hidden"]:
                subprocess.run(["bash", "-ec", part["hidden"]], cwd=folder, env=environment(), check=True)
            elif title := re.search(r'title="([^"]+)"$', part["info"]):
                (folder / title[1]).parent.mkdir(parents=True, exist_ok=True)
                (folder / title[1]).write_text(part["body"], "utf-8")
            elif part["info"] == "console":
                commands = COMMAND.findall(part["body"])
                body = "".join(f"$ {command}\n{output_of(command, folder)}" for command in commands)
                if comparable(body) != comparable(part["body"]):
                    return f"```console\n{body}```"
            return part[0]

        return PART.sub(run_part, page.read_text("utf-8"))


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else pages():
        path.write_text(refreshed(path), "utf-8")
