name: Contact finder
corpus: cases.jsonl
detector: {python: "rules:detect", threshold: 0.5}
scoring: {match: overlap}
gates:
  precision: {min: 90%}
  recall: {min: 85%, each: label}
  cover_recall: {min: 85%}
  new_failures: {max: 0}
  lost_findings: {max: 0}
  loosened_gates: {max: 0}
  determinism: {runs: 2, sample: 10}
  invariance: {under: [uppercase, padding], max: 50%}
  trivial_passes: {max: 0}
baseline: {ref: main}
notes: {Scope: The cases are generated and model-labelled.}
