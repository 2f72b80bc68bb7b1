rules:
  unpinned-uses:
    config:
      policies:
        # GitHub's own actions may be named by tag. Any other must be pinned to a commit.
        actions/*: ref-pin
        "*": hash-pin
  # It asks for `uses: $/`, which actionlint rejects. These workflows check out this repository and nothing else.
  self-repository:
    disable: true
