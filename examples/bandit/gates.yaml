version: 1
name: Bandit by CWE
corpus:
  path: ../../corpus/bandit
  layout: files
  exclude: README.md
detector:
  scanner: bandit -f sarif -r {dir}
scoring:
  # A finding takes its rule's CWE as its label. Bandit files these three rules under another CWE.
  aliases:
    B102: CWE-95     # exec
    B307: CWE-95     # eval
    B506: CWE-502    # yaml.load
  # Advice on every import of pickle or subprocess, and on every process started without a shell.
  ignore: [B403, B404, B603, B607]
gates:
  precision: {min: 90%}
  recall: {min: 80%}
  corpus_size: {min: 20}
  determinism: {runs: 2}
  trivial_passes: {max: 0}
