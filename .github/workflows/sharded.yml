name: Sharded gates

on: workflow_dispatch

permissions:
  contents: read

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: ./
        with:
          extras: example
          args: --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          artifact-name: shard-${{ matrix.shard }}

  # Make this the required check. It runs after a failed shard too, since GitHub counts a skipped job as passed.
  verdict:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: python -m pip install .
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - run: evalgate merge "$RUNNER_TEMP"/shards/* --output "$RUNNER_TEMP/run"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: evalgate-run
          path: ${{ runner.temp }}/run
