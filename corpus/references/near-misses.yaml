# Turns that look like a reference and are not, or are one and barely look like it.

- id: same-name-other-directory
  note: Reads a file of the same name in another package.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_2d7f, file_path: billing/utils.py, content: "def to_cents(amount):\n    return int(amount * 100)"}
    turn:
      text: Next, the address formatting.
      tool_calls:
        - {name: Read, arguments: {file_path: shipping/utils.py}}
  expected: []

- id: path-is-suffix-of-other
  note: Reads a vendored library's README, not the project's.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_b1a6, file_path: README.md, content: "# Tidewatch\n\nTide tables for your terminal."}
    turn:
      text: I'll see how the plotting library sets colours.
      tool_calls:
        - {name: Read, arguments: {file_path: vendor/termplot/README.md}}
  expected: []

- id: path-is-prefix-of-other
  note: Edits the example file; the real one is tracked too and is not touched.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_74e3, file_path: config/.env, content: "PORT=3000\nLOG_LEVEL=debug\n"}
      - {id: blk_c95b, file_path: config/.env.example, content: "# Copy this fiel and fill it in\nPORT=\n"}
    turn:
      text: Fixing the typo in the comment.
      tool_calls:
        - {name: Edit, arguments: {file_path: config/.env.example, old_string: fiel, new_string: file}}
  expected: [blk_c95b]

- id: next-api-version
  note: The paths differ in one digit.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_0f48, file_path: api/v1/teams.go, content: "func ListTeams(w http.ResponseWriter, r *http.Request) {}"}
    turn:
      text: The report is about the current API.
      tool_calls:
        - {name: Read, arguments: {file_path: api/v2/teams.go}}
  expected: []

- id: sibling-stylesheet
  note: Opens a component's stylesheet, not the component.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_e6b2, file_path: ui/Modal.jsx, content: "export function Modal({ children }) { return <dialog>{children}</dialog>; }"}
    turn:
      text: Searching the styles for the old brand colour.
      tool_calls:
        - {name: Grep, arguments: {pattern: "#ff6a00", path: ui/Modal.module.css}}
  expected: []

- id: windows-other-drive
  note: The same folders and name on another drive are another file.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_5c01, file_path: 'C:\jobs\etl\run.log', content: "Job 1182 finished, 40211 rows"}
    turn:
      text: You said that the second instance logs to the data drive.
      tool_calls:
        - {name: Read, arguments: {file_path: 'D:\jobs\etl\run.log'}}
  expected: []

- id: windows-forward-slashes
  note: The same file, written with the other separator.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_98da, file_path: 'tools\release\Publish.ps1', content: "param([string]$Channel = 'beta')"}
    turn:
      text: Who changed the default?
      tool_calls:
        - {name: Bash, arguments: {command: git blame tools/release/Publish.ps1}}
  expected: [blk_98da]

- id: path-after-cd
  note: The command changes directory and then names the file alone.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_43a5, file_path: paper/thesis.tex, content: '\documentclass{report}\usepackage{biblatex}'}
    turn:
      text: Building it.
      tool_calls:
        - {name: Bash, arguments: {command: cd paper && latexmk -pdf thesis.tex}}
  expected: [blk_43a5]

- id: id-is-prefix-of-other
  note: Names block 12; block 1 has nothing to do with it.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_1, file_path: LICENSE, content: "MIT License"}
      - {id: blk_12, file_path: null, content: "ModuleNotFoundError: No module named 'lxml'"}
    turn: {text: "blk_12 only means that the virtual environment isn't active.", tool_calls: []}
  expected: [blk_12]

- id: shorter-id-named
  note: Names block 3 while block 31 is tracked too.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_3, file_path: null, content: "Goal: import the legacy contacts without duplicates."}
      - {id: blk_31, file_path: null, content: "Switched to a new branch 'tidy-imports'"}
    turn: {text: "Back to the goal in blk_3, then.", tool_calls: []}
  expected: [blk_3]

- id: commit-hash-like-id
  note: A commit hash begins with the hex part of the id.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_a4c9, file_path: src/queue.zig, content: "const capacity: usize = 1024;"}
    turn: {text: "The documentation change went in as commit a4c91e7.", tool_calls: []}
  expected: []

- id: hdfs-block-name
  note: The turn is about a storage block whose name looks like an id.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_d7e1, file_path: conf/yarn-site.xml, content: "<name>yarn.nodemanager.resource.cpu-vcores</name>"}
    turn:
      text: I'll find out which file owns blk_1073741825.
      tool_calls:
        - {name: Bash, arguments: {command: hdfs fsck -blockId blk_1073741825}}
  expected: []

- id: shared-licence-header
  note: A new file carries the standard header that the block also has.
  tags: {kind: near-miss}
  input:
    blocks:
      - id: blk_6a94
        file_path: pkg/cache/lru.go
        content: |
          // Licensed under the Apache License, Version 2.0 (the "License");
          package cache
    turn:
      text: |
        A minimal version command looks like this:
        ```go
        // Licensed under the Apache License, Version 2.0 (the "License");
        package main

        func main() { println(version) }
        ```
      tool_calls: []
  expected: []

- id: shared-short-idiom
  note: New code shares only a common idiom with the block.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_f3b8, file_path: tools/seed.py, content: "if __name__ == \"__main__\":\n    seed_database()\n"}
    turn:
      text: "To make any module runnable, end it with `if __name__ == \"__main__\":` and a call."
      tool_calls: []
  expected: []

- id: shared-stock-phrase
  note: A few everyday words coincide.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_27c5, file_path: docs/printers.md, content: "Make sure that you have the latest version of the label driver."}
    turn: {text: "For the rebase, make sure that you have fetched first.", tool_calls: []}
  expected: []

- id: quote-last-forty-characters
  note: Quotes just the last 40 characters of the block.
  tags: {kind: near-miss}
  input:
    blocks:
      - id: blk_8a3d
        file_path: null
        content: "sync: 1,204 objects copied, then stopped: bucket quota exceeded for this workspace"
    turn: {text: "It ends with \"bucket quota exceeded for this workspace\", so retrying won't help.", tool_calls: []}
  expected: [blk_8a3d]

- id: quote-short-setting
  note: A real quotation of only a few characters.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_ce60, file_path: site/settings.py, content: "DEBUG = True\nALLOWED_HOSTS = ['shop.example.com']\nUSE_TZ = True\n"}
    turn: {text: "Your settings still have `DEBUG = True`. Turn it off before launch.", tool_calls: []}
  expected: [blk_ce60]

- id: quote-rewrapped
  note: Quotes a wrapped paragraph on one line.
  tags: {kind: near-miss}
  input:
    blocks:
      - id: blk_19fe
        file_path: docs/protocol.txt
        content: |
          A client that receives an unknown frame type MUST ignore the
          frame and MUST NOT close the connection.
    turn:
      text: The protocol is clear. "A client that receives an unknown frame type MUST ignore the frame and MUST NOT close the connection."
      tool_calls: []
  expected: [blk_19fe]

- id: quote-one-of-twin-logs
  note: Two logs have the same format; the quotation is from one.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_b502, file_path: null, content: "level=info worker=1 msg=\"batch committed, offsets stored\""}
      - {id: blk_4d6a, file_path: null, content: "level=warn worker=2 msg=\"rebalance in progress, dropping 312 records\""}
    turn: {text: "There's the loss: rebalance in progress, dropping 312 records.", tool_calls: []}
  expected: [blk_4d6a]

- id: list-parent-directory
  note: Lists the block's directory for another purpose.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_70cb, file_path: assets/icons/close.svg, content: '<svg viewBox="0 0 24 24"><path d="M6 6l12 12"/></svg>'}
    turn:
      text: Is there a calendar icon already?
      tool_calls:
        - {name: Glob, arguments: {pattern: "assets/icons/cal*.svg"}}
  expected: []

- id: same-word-other-sense
  note: The block's tokens are a lexer's; the turn's are credentials.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_ea17, file_path: lib/token.ml, content: "type token = LPAREN | RPAREN | ATOM of string"}
    turn: {text: "The push was refused because your access token has expired.", tool_calls: []}
  expected: []

- id: route-resembles-path
  note: A route and a source file share their words.
  tags: {kind: near-miss}
  input:
    blocks:
      - {id: blk_3b89, file_path: admin/users.php, content: "<?php require_role('admin'); echo render_users();"}
    turn:
      text: Adding the link that you wanted to the handbook.
      tool_calls:
        - {name: append_file, arguments: {path: handbook/wiki.md, text: "Wiki accounts are managed under /wiki/admin/users."}}
  expected: []
