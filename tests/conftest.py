import compileall
import gc
import os
import re

import forks
import pytest
from harness import ROOT, Sandbox, search_path
from hypothesis import settings
from served import mock_server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # A worker that runs out of tests takes over another's. This is not in addopts, since the examples need no xdist.
    if config.getoption("dist", None) == "load":
        config.option.dist = "worksteal"


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers():
    # Many tests wait for a time limit, and one more worker uses that time. Under coverage the cores are busy enough.
    is_exact = os.environ.get("EVALGATE_COVERAGE_ROOT") or os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS")
    return (yield) + (0 if is_exact else 1)


def pytest_sessionstart(session):
    # Where Python is told to write no bytecode, each of the tests' processes would compile the package anew.
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(ROOT / "evalgate", rx=re.compile("templates"), quiet=1)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    # The libraries that the tests import are millions of objects, which the garbage collector would go over and over.
    gc.disable()
    with pytest.MonkeyPatch.context() as patch:
        # These libraries' idle threads spin on the cores that other tests need.
        patch.setenv("OMP_NUM_THREADS", "1")
        try:
            return (yield)
        finally:
            gc.freeze()
            gc.set_threshold(50_000)
            gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "model" in item.fixturenames:
            item.add_marker("model")
        if not any(map(item.get_closest_marker, ("model", "server", "tool", "slow"))):
            item.add_marker("quick")


@pytest.fixture(scope="session", autouse=True)
def fork_servers():
    forks.fork_workers()
    with forks.servers() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv(forks.SERVERS, str(folder))
        yield


@pytest.fixture(autouse=True)
def no_forks_if_fresh(request, monkeypatch):
    if request.node.get_closest_marker("fresh"):
        monkeypatch.delenv(forks.SERVERS)


@pytest.fixture
def box(tmp_path, monkeypatch):
    """An empty project folder, which is also the working directory."""
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GIT_", "NO_COLOR"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", search_path())
    # A pytest that a gate runs starts sooner without our own plugins.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Sandbox(folder)


@pytest.fixture
def server(box):
    with mock_server(box) as mock:
        yield mock


@pytest.fixture(scope="session")
def model():
    pytest.importorskip("llama_cpp", reason="needs the gguf extra")
    from small_model import small_model

    return small_model()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("EVALGATE_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped although EVALGATE_NO_SKIPS is set: {report.longrepr}"
    return report
