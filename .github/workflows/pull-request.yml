name: Gates

on: [pull_request, merge_group]

permissions:
  contents: read

jobs:
  gates:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # posts the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # The action compares with the pull request's base. The extra holds the tools of this spec's command gates.
      - uses: ./
        with:
          extras: example
          comment: true
