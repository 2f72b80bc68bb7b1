name: Ticket router
task: classification
redact: true
corpus: {path: cases.csv, fields: {input: text, expected: label}, classes: [account, billing, delivery]}
detector: {python: "router:classify", batch: 8}
gates:
  accuracy: {min: 90%}
  macro_f1: {min: 60%, confidence: 95%}
  top_2: {min: 100%}
  deliveries: {metric: recall, where: {label: delivery}, min: 90%}
