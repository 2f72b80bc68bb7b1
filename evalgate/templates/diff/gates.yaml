name: Findings on real code
corpus:
  # Put real code in this folder, or name another. It needs no labels.
  - {path: code, layout: files, unlabelled: true}
detector:
  # Put any tool that writes SARIF here, such as:
  #   bandit -f sarif -r {dir}
  #   ruff check --isolated --select B --output-format sarif {dir}
  scanner: python3 scanner.py {dir}
# To see what a change does, commit this project to git and change the scanner:
# for example, add "input" to CALLS in scanner.py. Then run:
#   evalgate run --baseline-ref HEAD
# To compare every run with your main branch, uncomment the next line and the two gates below.
# baseline: {ref: main}
gates:
  errors: {max: 0}  # raise this if the scanner cannot parse some of the files
  warnings: {max: 0}  # fail if something makes the figures misleading
  # added_findings: {max: 50, each: label}
  # unreviewed_changes: {max: 0}  # give your verdicts with: evalgate review
