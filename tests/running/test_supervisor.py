import sys

from harness import is_running

from evalgate.support.supervisor import Supervisor

STARTS_TWO = """
import subprocess
for options in ({"env": {}}, {"start_new_session": True}):
    print(subprocess.Popen(["/bin/sleep", "120"], stdout=subprocess.DEVNULL, **options).pid)
"""


def test_leftovers_are_found_by_their_session_or_their_variable_and_are_gone_on_return(tmp_path):
    with Supervisor() as supervisor:
        done = supervisor.run([sys.executable, "-c", STARTS_TWO], tmp_path, timeout=60, keep_children=True)
        pids = done.stdout.decode().split()
        assert len(pids) == 2 and all(map(is_running, pids))
        assert supervisor.end_all() and not any(map(is_running, pids))
        assert not supervisor.end_all()
