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
  trivial_passes: {max: 0}
  warnings: {max: 0}
known_failures:
  paid-not-here: It has more words about money than about the parcel.
