# Written by 'evalgate accept'. Each entry covers one finding, for the gate new_failures.
- {case: a, kind: missed, label: r, line: 2, reason: why}
