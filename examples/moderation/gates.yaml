version: 1
name: Comment moderation
task: multilabel
corpus:
  path: comments.csv
  fields: {input: text, expected: [insult, spam, threat]}
detector:
  python: "moderation:scores"
gates:
  precision: {min: 85%}
  recall: {min: 70%, each: label}
  average_precision: {min: 70%, each: label}
  corpus_size: {min: 26}
  trivial_passes: {max: 0}
