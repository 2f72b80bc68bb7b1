name: Release gates

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  evidence:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - id: gates
        uses: ./
        with:
          extras: example
          artifact-name: evidence-${{ github.sha }}
      - name: Verify the evidence
        env:
          RUN: ${{ steps.gates.outputs.run }}
        run: evalgate verify "$RUN"
