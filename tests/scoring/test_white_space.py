import sys

import evalgate

WHITE_SPACE = [character for character in map(chr, range(sys.maxunicode + 1)) if character.isspace()]


def test_no_kind_of_white_space_counts_as_uncovered():
    whole = [{"label": "name", "start": 0, "end": 3}]
    parts = [{"label": "name", "start": start, "end": start + 1} for start in (0, 2)]
    cases = [{"input": f"a{between}b", "expected": whole} for between in [*WHITE_SPACE, "-"]]
    report = evalgate.evaluate(lambda _: parts, cases, {"cover_recall": {"min": "50%"}}).report
    assert report.metrics["cover_recall"].value == len(WHITE_SPACE) / len(cases)
