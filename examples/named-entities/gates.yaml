version: 1
name: Named entities
corpus: ../../corpus/named-entities/sentences.conll
detector:
  python: "entities:detect"
gates:
  f1: {min: 90%}
  weakest label: {metric: recall, each: label, min: 80%}
  corpus_size: {min: 30}
  trivial_passes: {max: 0}
