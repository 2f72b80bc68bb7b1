import os

import pytest
from harness import said

from evalgate.running.worker.file_watch import Observer


def test_a_modules_path_is_resolved_through_linked_files_and_folders(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/a.py").touch()
    (tmp_path / "elsewhere.py").touch()
    (tmp_path / "real/b.py").symlink_to("../elsewhere.py")
    (tmp_path / "link").symlink_to("real")
    files = [f"{tmp_path}/{name}" for name in ("link/a.py", "link/b.py", "link/../real/a.py")]
    top = os.path.realpath(tmp_path)
    assert Observer(tmp_path).real_paths(files) == [f"{top}/real/a.py", f"{top}/elsewhere.py", f"{top}/real/a.py"]


@pytest.mark.slow
@pytest.mark.parametrize(("at_import", "is_right"), [("", "< 10_000"), ("gc.set_threshold(123_456)", "== 123_456")])
def test_a_loaded_detector_collects_garbage_as_usual_or_as_it_chose(box, at_import, is_right):
    code = f"import gc\n{at_import}\ndef detect(case):\n    return gc.get_threshold()[0] {is_right}\n"
    assert box.project([said("a", True, None)], {"recall": {"min": "100%"}}, code).report().passed
