name: Ticket router
task: classification
corpus:
  path: cases.csv
  fields: {id: id, input: text, expected: label}
  classes: [account, billing, delivery]
detector:
  python: "detector:classify"
  batch: 256
gates:
  accuracy: {min: 90%}
  macro_f1: {min: 90%}
  weakest class: {metric: recall, each: label, min: 75%}
  corpus_size: {min: 15}
  trivial_passes: {max: 0}  # a dummy detector, such as 'flag everything', must fail
  warnings: {max: 0}  # fail if something makes the figures misleading
known_failures:
  paid-not-here: It has more words about money than about the parcel.
