name: Moderation
task: multilabel
corpus: {path: cases.csv, fields: {input: text, expected: [hate, spam, threat]}}
detector: {python: "model:scores"}
gates:
  hamming_loss: {max: 20%}
  average_precision: {min: 40%, each: label}
  recall: {min: 50%, at: {false_positive_rate: 10%}, each: label}
  precision: {min: 2%, prevalence: 1%, where: {label: hate}}
  wrong cases: {metric: "model:wrong", max: 20}
notes: {Scope: The cases are generated and model-labelled.}
