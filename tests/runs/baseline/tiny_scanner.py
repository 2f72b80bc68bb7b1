"""Writes the tiny scanner that the guide to baseline environments installs: its source, two wheels and two models.

It is also that project's build backend, so that pip needs no index.
"""

import shutil
from pathlib import Path
from zipfile import ZipFile

CODE = "import re, sys\ndef main():\n    print(str(bool(re.search('{}', sys.stdin.read()))).lower())\n"
PROJECT = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"


def write_wheel(folder, version, code):
    name, info = f"tinyscan-{version}-py3-none-any.whl", f"tinyscan-{version}.dist-info"
    with ZipFile(Path(folder, name), "w") as wheel:
        wheel.writestr("tinyscan.py", code)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: tinyscan\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\ntinyscan = tinyscan:main\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{each},,\n" for each in [*wheel.namelist(), f"{info}/RECORD"]))
    return name


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    return write_wheel(wheel_directory, 3, Path("src/tinyscan.py").read_text())


if __name__ == "__main__":
    for folder in ("wheels", "src", "registry/v1", "registry/v2"):
        Path(folder).mkdir(parents=True)
    for version, words in enumerate(["eval|exec", "eval"], 1):
        write_wheel("wheels", version, CODE.format(words))
        Path(f"registry/v{version}/words.txt").write_text(words.replace("|", " "))
    Path("src/tinyscan.py").write_text(CODE.format("eval|exec"))
    Path("pyproject.toml").write_text(PROJECT)
    shutil.copy(__file__, "backend.py")
