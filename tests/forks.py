"""Starts evalgate's command and its workers as forks of a Python that has imported them already.

Most of a small run is imports. A fork skips them, and is still a process with its own folder, environment and exit
code. Where a fork would differ from a new Python, a new Python is started.
"""

import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).parent
# The variable that names the folder of the servers' sockets. Without it, nothing is forked.
SERVERS = "EVALGATE_TEST_FORKS"
# Python, the C library or coverage.py reads these as a process starts, which a fork never does.
READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_", "DYLD_", "TZ", "EVALGATE_COVERAGE_ROOT")
COMMAND_PACKAGES = (
    *("cli", "cli.commands", "commands", "runs", "runs.baseline", "reports", "reports.page"),
    *("judging", "gates", "messages", "store", "running", "running.cache", "scoring.by_finding"),
)
WORKER_IMPORTS = (
    "import evalgate.running.worker.main, evalgate.running.worker.batch, evalgate.detectors.python.function"
)
# What a shell finds as `evalgate`.
SCRIPT = """\
#!/bin/sh
exec "{python}" -S -c 'import sys; sys.path[0] = "{here}"; import forks; forks.pass_on()' "$@"
"""


class Fork:
    """A forked process, with as much of `subprocess.Popen` as evalgate and the tests use."""

    def __init__(self, address, argv, folder, environment, descriptors):
        self.args, self.returncode = argv, None
        request = [os.fspath(each) for each in argv[1:]], str(Path(folder).absolute()), dict(environment)
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(str(address))
            socket.send_fds(server, [b"."], list(descriptors.values()))
            server.sendall(marshal.dumps((*request, list(descriptors))))
            server.shutdown(socket.SHUT_WR)
            self.replies = server.makefile("rb", buffering=0)
        self.pid = int(self.replies.readline())

    def poll(self, seconds=0):
        if self.returncode is None and select.select([self.replies], [], [], seconds)[0]:
            with self.replies:
                self.returncode = int(self.replies.readline())
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def kill(self):
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)


def read_at_start(environment):
    return repr(sorted((name, value) for name, value in environment.items() if name.startswith(READ_AT_START)))


def server_for(name, environment):
    """The address of the server `command` or `worker`, if it was started as a new Python would be."""
    folder = environment.get(SERVERS)
    # A fork can add PYTHONPATH to a server that had none.
    without_path = {name: value for name, value in environment.items() if name != "PYTHONPATH"}
    if folder and Path(folder, f"{name}.variables").read_text() in map(read_at_start, (environment, without_path)):
        return Path(folder, name)
    return None


def run_command(argv, folder, environment, timeout):
    """Runs `python -m evalgate ...` to its end. It returns None if that takes a new Python."""
    if not (address := server_for("command", environment)):
        return None
    with ExitStack() as stack:
        stdin, *outputs = (stack.enter_context(tempfile.TemporaryFile("a+", encoding="utf-8")) for _ in range(3))
        streams = dict(enumerate(each.fileno() for each in (stdin, *outputs)))
        fork = Fork(address, argv, folder, environment, streams)
        stack.callback(fork.kill)
        fork.wait(timeout)
        for each in outputs:
            each.seek(0)
        return subprocess.CompletedProcess(argv, fork.returncode, *(each.read() for each in outputs))


def start_command(argv):
    """Starts `python -m evalgate ...` with no input or output, as a fork if it can."""
    with Path(os.devnull).open("r+b") as nothing:
        if address := server_for("command", os.environ):
            return Fork(address, argv, ".", os.environ, dict.fromkeys(range(3), nothing.fileno()))
        return subprocess.Popen(argv, stdin=nothing, stdout=nothing, stderr=nothing)


def pass_on():
    """Runs evalgate with this process's arguments and streams, and exits as it does."""
    argv = [sys.executable, "-m", "evalgate", *sys.argv[1:]]
    if not (address := server_for("command", os.environ)):
        os.execv(Path(sys.executable).with_name("evalgate"), argv[2:])
    code = Fork(address, argv, ".", os.environ, {0: 0, 1: 1, 2: 2}).wait()
    os._exit(code if code >= 0 else 128 - code)


def start_worker(argv, *, cwd, env, stdout, stderr, pass_fds, **options):
    """Stands in for `subprocess.Popen` where evalgate starts a worker."""
    address = server_for("worker", env)
    if not (address and argv[0] == sys.executable and Path(cwd).is_dir()):
        return subprocess.Popen(argv, cwd=cwd, env=env, stdout=stdout, stderr=stderr, pass_fds=pass_fds, **options)
    assert options == {"stdin": subprocess.DEVNULL, "start_new_session": True}, "a fork knows no other options"
    with Path(os.devnull).open("rb") as stdin:
        streams = {0: stdin.fileno(), 1: stdout.fileno(), 2: stderr.fileno()}
        return Fork(address, argv, cwd, env, streams | {each: each for each in pass_fds})


def fork_workers():
    """Has evalgate, in this process, start its workers through `start_worker`."""
    spawn = import_module("evalgate.running.pool.spawn")
    spawn.subprocess = SimpleNamespace(Popen=start_worker, DEVNULL=subprocess.DEVNULL)


def import_the_command():
    """Imports all that a command might, in the server of commands."""
    import pkgutil

    # A process with threads cannot fork safely.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in COMMAND_PACKAGES:
        package = import_module(f"evalgate.{name}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    for name in ("numpy.random", "evalgate.corpus.formats.json_yaml", "evalgate.corpus.formats.csv"):
        import_module(name)
    import_module("evalgate.spec.schema").schema()
    fork_workers()


@contextmanager
def servers():
    """Runs the two servers, and yields their folder. It also holds `bin/evalgate`."""
    # Coverage is measured in new processes only.
    ours = {name: value for name, value in os.environ.items() if name != "EVALGATE_COVERAGE_ROOT"}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="forks-")))
        for name, imports, environment in (
            ("command", "import forks; forks.import_the_command()", ours),
            ("worker", WORKER_IMPORTS, ours | {"PYTHONHASHSEED": "1"}),
        ):
            (folder / f"{name}.variables").write_text(read_at_start(environment))
            with socket.create_server(str(folder / name), family=socket.AF_UNIX) as listener:
                argv = [sys.executable, HERE / "fork_server.py", str(listener.fileno()), imports]
                options = {"stdin": subprocess.PIPE, "pass_fds": [listener.fileno()], "start_new_session": True}
                server = stack.enter_context(subprocess.Popen(argv, env=environment, **options))
            stack.callback(server.kill)
        (folder / "bin").mkdir()
        (folder / "bin/evalgate").write_text(SCRIPT.format(python=sys.executable, here=HERE))
        (folder / "bin/evalgate").chmod(0o755)
        yield folder
