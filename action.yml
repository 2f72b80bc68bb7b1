name: evalgate
description: Runs an evalgate spec, fails on a failed gate, and keeps the run as an artifact.
branding: {icon: check-circle, color: green}

inputs:
  spec:
    description: The spec to run.
    default: gates.yaml
  extras:
    description: Extras to install, separated by commas, such as gguf.
    default: ""
  baseline-ref:
    description: The commit or ref to compare with. On a pull request or in a merge queue, its base. Empty leaves it to the spec.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  args:
    description: More flags for `evalgate run`, quoted as in a shell.
    default: ""
  artifact-name:
    description: The name of the uploaded run. Each use in one workflow run needs its own.
    default: evalgate-run
  comment:
    description: "If true, keeps a comment on the pull request up to date. It needs `pull-requests: write`."
    default: "false"
  record:
    description: "If true, a push keeps its gate values as a git note on its commit. It needs `contents: write`."
    default: "false"
  token:
    description: Fetches the baseline if the checkout lacks it, posts the comment and pushes the note.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, fail, or none where there is no verdict. Empty for a shard.
    value: ${{ steps.run.outputs.verdict }}
  run:
    description: The folder of the saved run.
    value: ${{ steps.prepare.outputs.run }}

runs:
  using: composite
  steps:
    - id: prepare
      name: Prepare
      shell: bash
      run: |
        echo "run=$(mktemp -d "$RUNNER_TEMP/evalgate-XXXXXX")" >> "$GITHUB_OUTPUT"
        # llama.cpp is compiled for the CPU that builds it, so a build is reused only on a CPU like it.
        cpu=$(grep -m1 -E '^(flags|Features)' /proc/cpuinfo 2>/dev/null || sysctl -n machdep.cpu.brand_string)
        build=$({ echo "$cpu"; python --version; cat "$GITHUB_ACTION_PATH/pyproject.toml"; } | cksum | cut -d' ' -f1)
        echo "build=$build" >> "$GITHUB_OUTPUT"

    - name: Restore the llama-cpp-python build
      id: build
      if: contains(inputs.extras, 'gguf')
      uses: actions/cache/restore@v5
      with:
        path: ~/.cache/evalgate-pip
        key: evalgate-build-${{ runner.os }}-${{ steps.prepare.outputs.build }}

    - name: Restore models
      id: models
      if: contains(inputs.extras, 'gguf')
      uses: actions/cache/restore@v5
      with:
        path: ~/.cache/huggingface/hub
        key: evalgate-models-${{ hashFiles(inputs.spec) }}
        restore-keys: evalgate-models-

    - id: install
      name: Install evalgate
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: python -m pip install --quiet --cache-dir ~/.cache/evalgate-pip "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"

    - name: Save the llama-cpp-python build
      if: contains(inputs.extras, 'gguf') && steps.build.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ~/.cache/evalgate-pip
        key: ${{ steps.build.outputs.cache-primary-key }}

    - id: baseline
      name: Fetch the baseline
      if: inputs.baseline-ref != ''
      shell: bash
      env:
        REF: ${{ inputs.baseline-ref }}
        SPEC: ${{ inputs.spec }}
        TOKEN: ${{ inputs.token }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        cd "$(dirname -- "$SPEC")"
        # A pull request's merge commit can be built on a newer tip than base.sha. cat-file sees its parents at depth 1.
        if [ "$REF" = "$PULL_BASE" ]; then
          header=$(git cat-file commit HEAD | sed -n '1,/^$/p')
          read -r first second <<< "$(sed -n 's/^parent //p' <<< "$header" | xargs)"
          if [ -n "$second" ]; then
            if [ "$second" = "$PULL_HEAD" ]; then REF=$first; fi
            if [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then REF=$first; fi
          fi
        fi
        if ! commit=$(git rev-parse --verify --quiet --end-of-options "$REF^{commit}"); then
          fetch=(git fetch --quiet --no-tags)
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then fetch+=(--depth=1); fi
          fetch+=(--end-of-options origin "${REF#origin/}")
          # The second try is for a private repository that was checked out with persist-credentials: false.
          GIT_TERMINAL_PROMPT=0 "${fetch[@]}" ||
            GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraheader" \
            GIT_CONFIG_VALUE_0="Authorization: basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')" \
            "${fetch[@]}"
          commit=$(git rev-parse 'FETCH_HEAD^{commit}')
        fi
        echo "commit=$commit" >> "$GITHUB_OUTPUT"

    - id: run
      name: Run the gates
      shell: bash
      env:
        SPEC: ${{ inputs.spec }}
        ARGS: ${{ inputs.args }}
        BASELINE: ${{ steps.baseline.outputs.commit }}
        RUN: ${{ steps.prepare.outputs.run }}
      run: |
        flags=(--output "$RUN")
        if [ -n "$BASELINE" ]; then flags+=(--baseline-ref "$BASELINE"); fi
        words=$(xargs printf '%s\n' <<< "$ARGS")
        while IFS= read -r word; do
          if [ -n "$word" ]; then flags+=("$word"); fi
        done <<< "$words"
        python -P -m evalgate run "${flags[@]}" -- "$SPEC"

    - id: html
      name: Add the HTML report
      if: always() && (steps.run.outputs.verdict == 'pass' || steps.run.outputs.verdict == 'fail')
      shell: bash
      env:
        RUN: ${{ steps.prepare.outputs.run }}
      # A run that was stopped on red is unfinished, and has no page.
      run: test -e "$RUN/UNFINISHED" || python -P -m evalgate report "$RUN" --format html > "$RUN/report.html" || [ $? = 1 ]

    - name: Upload the run
      if: always() && steps.prepare.outputs.run != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.prepare.outputs.run }}
        if-no-files-found: ignore

    # This also runs with no verdict, so that an earlier pass does not stand. A finished shard has nothing to say.
    - id: comment
      name: Comment on the pull request
      if: >-
        always() && inputs.comment == 'true' && github.event_name == 'pull_request' &&
        steps.install.outcome == 'success' && (steps.run.outcome != 'success' || steps.run.outputs.verdict != '')
      shell: bash
      env:
        SPEC: ${{ inputs.spec }}
        RUN: ${{ steps.prepare.outputs.run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python -P -m evalgate comment "$RUN" --spec "$SPEC"

    - id: record
      name: Record the gate values
      if: >-
        always() && inputs.record == 'true' && github.event_name == 'push' &&
        (steps.run.outputs.verdict == 'pass' || steps.run.outputs.verdict == 'fail')
      shell: bash
      env:
        RUN: ${{ steps.prepare.outputs.run }}
        TOKEN: ${{ inputs.token }}
      run: |
        # Git gets the token from the environment. The empty value drops a header that the checkout kept.
        count=${GIT_CONFIG_COUNT:-0}
        for value in "" "Authorization: basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')"; do
          export "GIT_CONFIG_KEY_$count=http.$GITHUB_SERVER_URL/.extraheader" "GIT_CONFIG_VALUE_$count=$value"
          count=$((count + 1))
        done
        GIT_CONFIG_COUNT=$count GIT_TERMINAL_PROMPT=0 python -P -m evalgate record "$RUN" --push

    - name: Save models
      if: always() && steps.models.outcome == 'success' && steps.models.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ~/.cache/huggingface/hub
        key: ${{ steps.models.outputs.cache-primary-key }}
