from harness import eventually

from evalgate.support.supervisor import Supervisor


def test_a_folder_is_removed_while_the_run_goes_on_and_its_neighbour_stays():
    with Supervisor() as supervisor:
        done, in_use = supervisor.new_folder(), supervisor.new_folder()
        (done / "inner").mkdir()
        supervisor.start_removing(done)
        eventually(lambda: not done.exists())
        assert in_use.exists()
    assert not in_use.exists()
