# Written by 'evalgate review'. Each entry says whether one finding is true.
- {finding: 0123456789012345, case: wild/a.py, label: eval, verdict: true, by: model-labelled, format: 1}
- {finding: 12345678901234e5, case: wild/b.py, verdict: false, by: model-labelled, reason: 'A constant, so safe', format: 1}
