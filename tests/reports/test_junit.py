"""What the JUnit report says of a failed gate."""

from xml.etree import ElementTree

from harness import echoed, yes_no

import evalgate


def test_the_content_of_a_failure_says_why_the_gate_failed():
    report = echoed(yes_no(hits=1, misses=1), {"recall": {"min": "90%", "requirement": "R-7"}})
    content = ElementTree.fromstring(evalgate.render(report, "junit")).find(".//failure").text
    assert all(fact in content for fact in ("50", "90%", "R-7", "miss0"))
