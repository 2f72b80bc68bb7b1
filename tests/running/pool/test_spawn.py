"""The command starts a worker before it has read the spec. That may save time, and change nothing else."""

import os

import pytest
from harness import yes_no

from evalgate.detectors.python.kind import PythonSettings
from evalgate.model.detector_settings import Job
from evalgate.running.pool.handle import WorkerHandle
from evalgate.running.pool.spawn import start_spare
from evalgate.support.supervisor import Supervisor

pytestmark = [pytest.mark.slow, pytest.mark.fresh]


@pytest.mark.parametrize(
    ("settings", "hash_seed", "cores", "is_used"),
    [
        ({}, 1, 1, True),
        ({}, 2, 1, False),
        ({}, 1, 2, False),
        ({"cwd": "elsewhere"}, 1, 1, False),
        ({"env": {"MODE": "strict"}}, 1, 1, False),
    ],
)
def test_it_serves_only_a_job_that_would_have_started_the_same_process(box, settings, hash_seed, cores, is_used):
    box.put("elsewhere/rules.py", "")
    folder = (box / "elsewhere").resolve().parent
    job = Job("detector", (PythonSettings(kind="python", target="rules:detect", **settings),), str(folder), hash_seed)
    with Supervisor() as supervisor:
        start_spare(supervisor, folder)
        spare = supervisor.spare
        handle = WorkerHandle(job, supervisor, cores)
        assert (handle.child is spare) == is_used
        assert is_used or spare.process.poll() is not None
        handle.child.discard()


@pytest.mark.fresh
def test_a_worker_starts_after_what_setup_installs(box, monkeypatch):
    box.put("installed/.keep", "")
    monkeypatch.setenv("PYTHONPATH", os.fspath(box / "installed"))
    box.put("install.py", "import time\ntime.sleep(0.5)\nopen('installed/sitecustomize.py', 'w').write('IS_NEW = 1')")
    code = """
        import sys
        IS_NEW = sys.modules["sitecustomize"].IS_NEW
        def detect(_):
            return True
    """
    detector = {"python": "rules:detect", "workers": 1, "threads": 1}
    box.project(yes_no(hits=2), code=code, detector=detector, setup=["python3 install.py"])
    done = box.cli("run")
    assert done.returncode == 0, done.stderr


def test_a_spec_in_no_folder_is_refused_as_ever(box):
    done = box.cli("run", "nowhere/gates.yaml")
    assert done.returncode == 2 and "nowhere/gates.yaml" in done.stderr
