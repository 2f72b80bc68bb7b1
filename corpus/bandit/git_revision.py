import subprocess


def revision():
    # ok: CWE-78
    return subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
