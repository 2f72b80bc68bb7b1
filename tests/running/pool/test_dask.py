import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from harness import errors_of, eventually, from_ci_extra, is_running, yes_no

from evalgate.running.pool.capacity import share_of_cores

pytestmark = pytest.mark.server

CODE = """
    import os, time
    print(os.getpid(), os.getppid(), file=open("loads", "a"))
    def detect(case):
        print(os.getppid(), file=open("calls", "a"))
        time.sleep(0.02)
        if case["n"] == "alarm0":
            os.abort()
        return case["say"]
    def confirm(case, found):
        return case["n"] != "hit3"
"""


@pytest.fixture
def cluster(box):
    """A scheduler and two workers, all on loopback."""
    distributed = from_ci_extra("distributed")
    notice = box.folder.parent / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", notice]
    with ExitStack() as stack:

        def start(program, *flags):
            argv = [sys.executable, "-m", f"distributed.cli.dask_{program}", *local, *flags]
            process = stack.enter_context(subprocess.Popen(argv, cwd=notice.parent, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        address = json.loads(eventually(lambda: notice.exists() and notice.read_text()))["address"]
        workers = [start("worker", "--nthreads", "2", "--no-nanny") for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, workers


def test_a_cluster_gives_the_local_digest_and_loads_once_a_worker(box, cluster):
    box.project(yes_no(hits=60, quiet=60), code=CODE)
    remote = box.report(scheduler=cluster[0])
    loads = box.words("loads")
    assert sorted(map(int, loads[1::2])) == sorted(worker.pid for worker in cluster[1])
    assert eventually(lambda: not any(map(is_running, loads[::2])), seconds=10)
    assert remote.digest == box.report(workers=2).digest
    error = box.project(code="1 / 0").raised(scheduler=cluster[0])
    assert (error.code, error.detail) == ("stage-cannot-run", "division by zero")
    assert "on a Dask worker, the detector cannot run" in error.cause


def test_a_crash_is_contained_and_a_lost_workers_cases_run_again(box, cluster):
    address, (victim, _) = cluster
    box.project(yes_no(hits=100, alarms=1, quiet=100), code=CODE, validator={"python": "rules:confirm"})
    with box.launch("run", "--scheduler", address, "--format", "json") as run:
        eventually(lambda: box.words("calls").count(str(victim.pid)) > 10)
        victim.kill()
        output, problems = run.communicate()
    local = box.report(workers=2)
    assert run.returncode == 1, problems
    assert json.loads(output)["digest"] == local.digest and list(errors_of(local)) == ["alarm0"]
    assert eventually(lambda: not any(map(is_running, box.words("loads")[::2])), seconds=10)


@pytest.mark.model
def test_a_model_gives_the_same_scores_on_a_cluster(box, cluster, model):
    choices = {" Paris": True, " Rome": False}
    detector = {
        "gguf": str(model),
        "context": 256,
        "template": "plain",
        "prompt": "{input}'s capital is",
        "choices": choices,
    }
    box.project([{"input": f"{number}. France", "expected": True} for number in range(6)], detector=detector)
    remote = box.report(scheduler=cluster[0])
    assert remote.counts.findings.tp == 6 and remote.digest == box.report(workers=2).digest


def test_a_scheduler_that_is_lost_gives_no_verdict_and_the_run_resumes_locally(box, cluster):
    from distributed import Client

    box.project(yes_no(hits=300), code=CODE)
    # The client tries to connect again for this long before it gives up.
    impatient = "import evalgate.running.pool.dask as d; d._CONNECT_SECONDS /= 3; import evalgate.__main__"
    argv = [sys.executable, "-c", impatient, "run", "--scheduler", cluster[0], "--output", "out"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        eventually(lambda: len(box.words("calls")) > 40)
        with Client(cluster[0], set_as_default=False) as client:
            os.kill(client.run_on_scheduler(os.getpid), signal.SIGKILL)
        problems = run.communicate(timeout=120)[1]
    assert run.returncode == 2 and "--resume out" in problems and "Traceback" not in problems
    assert box.report(resume="out", workers=2).counts.findings.tp == 300


def test_batches_threads_and_case_timeout_hold_on_a_cluster(box, cluster):
    code = """
        import os, time
        def detect(cases):
            names = [case["n"] for case in cases]
            os.write(os.open("sizes", os.O_WRONLY | os.O_APPEND | os.O_CREAT), b"%d " % len(cases))
            if "hit7" in names:
                os._exit(1)
            if "quiet3" in names:
                time.sleep(600)
            return [case["say"] and os.environ["RAYON_NUM_THREADS"] == os.environ["SHARE"] for case in cases]
    """
    detector = {"python": "rules:detect", "batch": 10, "env": {"SHARE": min(2, share_of_cores(2))}}
    box.project(yes_no(hits=100, quiet=100), code=code, detector=detector, case_timeout=1)
    report = box.report(scheduler=cluster[0])
    assert errors_of(report).keys() == {"hit7", "quiet3"} and report.counts.findings.tp == 99
    assert set(box.words("sizes")) == {"1", "10"} and any("A batch failed" in each for each in report.warnings)
