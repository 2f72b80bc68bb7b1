import subprocess
import sys

from evalgate.detectors.contract import CaseError
from evalgate.detectors.registry import KINDS


def test_each_kind_is_listed_under_its_own_name():
    assert [kind.name for kind in KINDS.values()] == list(KINDS)


def test_a_kind_is_loaded_when_it_is_used_and_without_its_adapter():
    code = """
import sys
from evalgate.detectors.registry import KINDS
KINDS["python"]
print(*sys.modules)
list(KINDS.values())
print(*sys.modules)
"""
    one, every = (
        line.split() for line in subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    )
    assert not [name for name in one if name.startswith(("evalgate.detectors.llm", "evalgate.detectors.programs"))]
    own = {name.rpartition(".")[2] for name in every if name.startswith("evalgate.detectors.")}
    assert own <= {
        "contract",
        "registry",
        "kind",
        "kinds",
        "python",
        "programs",
        "scanners",
        "predictions",
        "llm",
        "gguf",
        "openai",
    }


def test_a_case_errors_cause_ends_where_its_saved_text_has_its_first_colon():
    for error in (CaseError("it failed", "key: secret"), CaseError("it failed: key: secret")):
        assert (str(error), error.cause, error.detail) == ("it failed: key: secret", "it failed", "key: secret")
