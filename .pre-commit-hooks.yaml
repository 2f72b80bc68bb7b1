- id: evalgate
  name: evalgate
  description: Runs the gates with the evalgate on your PATH, which can import your detector's packages.
  entry: evalgate run
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: evalgate-isolated
  name: evalgate
  description: Runs the gates in an environment of its own. List the detector's packages in additional_dependencies.
  entry: evalgate run
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
