version: 1
name: Intent classifier
task: classification
corpus:
  path: ../../corpus/intents/test.csv
  fields: {input: text, expected: intent}
  classes: ../../corpus/intents/classes.txt
detector:
  python: "intents:pipeline.predict_proba"
  batch: 1000
gates:
  accuracy: {min: 80%}
  macro_f1: {min: 80%}
  top_2: {min: 90%}
  cancellations: {metric: recall, where: {label: cancel_order}, min: 90%}
  weakest intent: {metric: recall, each: label, min: 70%}
  corpus_size: {min: 60}
  trivial_passes: {max: 0}
