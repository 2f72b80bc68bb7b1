name: Risky calls
corpus: [{path: fixtures, layout: files}, {path: code, layout: files, unlabelled: true}]
detector: {python: "rules:detect"}
gates:
  recall: {max_drop: 0%}
  new_failures: {max: 0}
  added_findings: {max: 5}
  unreviewed_changes: {max: 0}
  sampled_precision: {min: 50%}
  edited_cases: {max: 0}
  warnings: {max: 0}
baseline: {ref: main}
notes: {Scope: The cases and verdicts are model-labelled.}
