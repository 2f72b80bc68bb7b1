"""A project whose detector looks words up in a file, so that editing the file makes it worse."""

ASKS_WORDS = "import sys, words\nprint(str(sys.stdin.read() in words.WORDS).lower())\n"
CASES = [{"id": word, "input": word, "expected": word != "z"} for word in "abz"]
ALL_FOUND = {"recall": {"min": "100%"}}
NO_DROP = {"recall": {"max_drop": "0%"}}
READS = "def detect(text):\n    return text in open({!r}).read().split()\n"
KEEPS = "def keep(text, finding):\n    return True\n"


def worsen(box, code=None, gates=NO_DROP, **keys):
    box.put("words", "a b")
    box.project(CASES, gates, code or READS.format("words"), **keys).commit()
    box.put("words", "a")
