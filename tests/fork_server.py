"""A Python that makes its imports once, and then forks for each program that `forks.py` asks it to run.

Its arguments are the descriptor of a listening socket, and the code that makes the imports. It ends when stdin closes.
"""

import fcntl
import gc
import marshal
import os
import runpy
import select
import signal
import socket
import sys
from contextlib import suppress


def serve(listener):
    """Answers requests. It returns only in a fork, with the arguments that Python would have been given."""
    signal.signal(signal.SIGCHLD, bury_children)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as caller:
            if not os.fork():
                listener.close()
                return start_program(caller)
    os._exit(0)


def bury_children(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def start_program(caller):
    """Forks again. The parent stays behind to tell the caller the exit code, since only a parent can learn it."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    descriptors = socket.recv_fds(caller, 1, 16)[1]
    with caller.makefile("rb") as stream:
        arguments, folder, environment, numbers = marshal.loads(stream.read())
    if pid := os.fork():
        for descriptor in descriptors:
            os.close(descriptor)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with suppress(OSError):
            caller.sendall(b"%d\n" % code)
        os._exit(0)
    os.setsid()
    caller.sendall(b"%d\n" % os.getpid())
    caller.close()
    renumber(descriptors, numbers)
    os.chdir(folder)
    if "PYTHONPATH" in environment and "PYTHONPATH" not in os.environ:
        sys.path[:0] = map(os.path.abspath, environment["PYTHONPATH"].split(os.pathsep))
    os.environ.clear()
    os.environ.update(environment)
    return arguments


def renumber(descriptors, numbers):
    """Gives each descriptor the number that the program expects."""
    out_of_the_way = [fcntl.fcntl(each, fcntl.F_DUPFD, max(numbers) + 1) for each in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for descriptor, number in zip(out_of_the_way, numbers, strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)


def run_as_python(arguments):
    """Does what `python -m MODULE ...` or `python -P -c CODE ...` does."""
    match arguments:
        case ["-m", module, *rest]:
            sys.argv[1:] = rest
            sys.path.insert(0, os.getcwd())  # noqa: PTH109
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-P", "-c", code, *rest]:
            sys.argv[:] = ["-c", *rest]
            exec(code, {"__name__": "__main__"})
        case _:
            raise ValueError(f"a fork cannot run {arguments}")


if __name__ == "__main__":
    listener = socket.socket(fileno=int(sys.argv[1]))
    exec(sys.argv[2], {})
    del sys.path[0]  # The programs must not see the tests' folder.
    gc.freeze()
    run_as_python(serve(listener))
