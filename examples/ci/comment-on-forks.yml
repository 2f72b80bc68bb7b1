# Posts evalgate's comment on pull requests from forks, whose own token cannot write.
# Copy it to .github/workflows/ on your default branch, and set `workflows`, EVALGATE and SPEC.
name: Comment on forks

# This trigger has a token that can write, so never check out or run anything from the pull request here.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [Gates] # the `name` of the workflow that runs the gates
    types: [completed] # also after a failure

permissions: {}

env:
  EVALGATE: git+https://github.com/OWNER/evalgate@COMMIT # the same commit as the action
  SPEC: gates.yaml # the action's `spec`

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read # downloads the saved run
      pull-requests: write # posts the comment
    steps:
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install evalgate
        id: install
        run: python -m pip install --quiet "$EVALGATE"
      # The fork wrote these files, so they go to a folder of their own and are only read.
      - name: Download the saved run
        uses: actions/download-artifact@v7
        continue-on-error: true # with no saved run, the comment says that there is no verdict
        with:
          name: evalgate-run
          path: ${{ runner.temp }}/evalgate-run
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Comment on the pull request
        shell: bash
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          mkdir -p "$RUNNER_TEMP/evalgate-run"
          python -P -m evalgate comment "$RUNNER_TEMP/evalgate-run" --spec "$SPEC"
