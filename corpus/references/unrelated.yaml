# The turn has nothing to do with any block.

- id: plain-acknowledgement
  note: A closing pleasantry.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_e28f, file_path: src/geometry.py, content: "def area(radius):\n    return math.pi * radius**2"}
    turn: {text: "You're welcome! Tell me if anything else comes up.", tool_calls: []}
  expected: []

- id: empty-turn
  note: The turn was interrupted before it produced anything.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_46b0, file_path: cmd/root.go, content: "var rootCmd = &cobra.Command{Use: \"tide\"}"}
    turn: {text: "", tool_calls: []}
  expected: []

- id: nothing-tracked-yet
  note: The first turn of a conversation.
  tags: {kind: unrelated}
  input:
    blocks: []
    turn:
      text: I'll start with the entry point.
      tool_calls:
        - {name: Read, arguments: {file_path: src/index.ts}}
  expected: []

- id: read-untracked-file
  note: Moves on to a file that no block holds.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_9c73, file_path: app/jobs/cleanup_job.rb, content: "Upload.where(attached: false).find_each(&:purge)"}
      - {id: blk_12da, file_path: null, content: "Finished in 4.2 seconds. 96 examples, 0 failures"}
    turn:
      text: Now for the footer's copyright year.
      tool_calls:
        - {name: Read, arguments: {file_path: app/views/layouts/_footer.html.erb}}
  expected: []

- id: general-git-question
  note: Answers from general knowledge.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_b6e5, file_path: CMakeLists.txt, content: "add_executable(viewer main.cpp)\ntarget_link_libraries(viewer glfw)"}
    turn:
      text: A merge keeps both histories and adds a commit; a rebase replays your commits on the other branch.
      tool_calls: []
  expected: []

- id: clarifying-question
  note: Asks about a new task.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_7f1a, file_path: null, content: "Successfully tagged gateway:latest"}
    turn: {text: "Should dark mode follow the system setting, or have its own switch?", tool_calls: []}
  expected: []

- id: call-without-arguments
  note: The tool takes nothing.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_d84c, file_path: Cargo.toml, content: "[package]\nname = \"tiler\"\nedition = \"2021\"\n"}
    turn:
      text: Let me see which terminals are open.
      tool_calls:
        - {name: list_terminals, arguments: {}}
  expected: []

- id: non-text-arguments
  note: The arguments are numbers, a flag and null.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_30f7, file_path: null, content: "HTTP/2 204\nserver: envoy"}
    turn:
      text: Switching to a phone-sized window.
      tool_calls:
        - {name: browser_resize, arguments: {width: 390, height: 844, scale: 2.5, touch: true, device: null}}
  expected: []

- id: search-for-new-topic
  note: Looks up documentation on another subject.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_a5c2, file_path: ansible/ntp.yml, content: "- hosts: all\n  roles: [chrony]\n"}
      - {id: blk_6e9b, file_path: ansible/hosts.ini, content: "[edge]\nedge-01\nedge-02\n"}
    turn:
      text: I'm not sure which browsers support that.
      tool_calls:
        - {name: WebSearch, arguments: {query: CSS container queries browser support}}
  expected: []

- id: create-new-file
  note: Writes a file from scratch.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_f0d6, file_path: src/core.clj, content: "(defn -main [& args] (run-jetty app {:port 3000}))"}
    turn:
      text: Here is the ignore file for editor litter.
      tool_calls:
        - {name: Write, arguments: {file_path: .gitignore, content: ".idea/\n*.swp\n.DS_Store\n"}}
  expected: []

- id: portuguese-new-topic
  note: A general answer in Portuguese.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_24ae, file_path: docs/instalação.md, content: "Instale as dependências e execute as migrações antes de iniciar."}
    turn: {text: "Uma tupla é imutável; já uma lista pode crescer e ser alterada.", tool_calls: []}
  expected: []

- id: hindi-greeting
  note: Asks in Hindi what to work on next.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_8b37, file_path: res/values/dimens.xml, content: '<dimen name="card_padding">16dp</dimen>'}
    turn: {text: "नमस्ते! बताइए, आज किस चीज़ पर काम करना है?", tool_calls: []}
  expected: []

- id: blank-path-and-content
  note: A command with no output left a block with an empty path and no content.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_c1f9, file_path: "", content: ""}
    turn:
      text: Which version of Node is installed?
      tool_calls:
        - {name: Bash, arguments: {command: node --version}}
  expected: []

- id: fresh-code-sample
  note: Writes new code in another language.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_5d40, file_path: sim/heat.f90, content: "do i = 2, n - 1\n  u_new(i) = u(i) + r * (u(i+1) - 2*u(i) + u(i-1))\nend do"}
    turn:
      text: |
        To rename the photos by date:
        ```sh
        for photo in *.jpg; do mv "$photo" "$(date -r "$photo" +%F)-$photo"; done
        ```
      tool_calls: []
  expected: []

- id: nested-calendar-call
  note: Deep arguments that touch no block.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_97bc, file_path: graph/schema.graphql, content: "type Query { album(id: ID!): Album }"}
    turn:
      text: Booked.
      tool_calls:
        - name: create_event
          arguments:
            event:
              title: Sprint planning
              when: {start: "2024-09-02T10:00", minutes: 45}
              reminders: [{method: popup, before: {minutes: 10}}]
  expected: []

- id: windows-service-status
  note: Asks about a Windows service that no block concerns.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_0e62, file_path: 'C:\Users\mika\macros\Report.bas', content: "Sub Refresh()\r\n  ActiveWorkbook.RefreshAll\r\nEnd Sub"}
    turn:
      text: For the printing trouble, I'll check the spooler.
      tool_calls:
        - {name: PowerShell, arguments: {command: 'Get-Service Spooler; dir C:\Windows\System32\spool'}}
  expected: []

- id: plan-for-next-feature
  note: A long plan while old blocks linger.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_eb18, file_path: pdf/render.py, content: "canvas.drawString(72, 720, invoice.number)"}
      - {id: blk_3c55, file_path: pdf/fonts.py, content: "registerFont(TTFont('Inter', FONT_DIR / 'Inter.ttf'))"}
      - {id: blk_a09d, file_path: null, content: "Wrote sample.pdf (2 pages, 48 kB)"}
    turn:
      text: |
        For two-factor sign-in I propose:
        1. Store one encrypted secret for each user.
        2. Show a QR code at enrolment and ask for a first code.
        3. Issue ten single-use recovery codes.
        Shall I go ahead?
      tool_calls: []
  expected: []

- id: several-housekeeping-calls
  note: Several calls, none on a tracked file.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_62d4, file_path: contracts/Vault.sol, content: "mapping(address => uint256) private balances;"}
    turn:
      text: ""
      tool_calls:
        - {name: Bash, arguments: {command: git branch --merged}}
        - {name: Bash, arguments: {command: git stash list}}
        - {name: Bash, arguments: {command: git tag --sort=-creatordate}}
  expected: []

- id: cannot-see-attachment
  note: Says that an image did not arrive.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_f8a1, file_path: src/solver.jl, content: "function residual(A, x, b)\n    norm(A * x - b)\nend"}
    turn: {text: "The screenshot didn't come through. Could you attach it again?", tool_calls: []}
  expected: []

- id: query-other-table
  note: Runs a query on data that no block describes.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_1a7e, file_path: emails/reset.html, content: "<p>Someone asked to reset your password.</p>"}
    turn:
      text: I'll count the warehouses for you.
      tool_calls:
        - {name: sql, arguments: {query: "SELECT count(*) FROM warehouses WHERE country = $1", params: [SE]}}
  expected: []

- id: naming-advice
  note: Gives an opinion on a product name.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_bd93, file_path: flake.nix, content: "devShells.default = pkgs.mkShell { packages = [ pkgs.deno ]; };"}
    turn: {text: "Of the three I'd pick Lantern 🏮: it is short and easy to spell.", tool_calls: []}
  expected: []

- id: estimate-storage
  note: Arithmetic on figures from the user's question.
  tags: {kind: unrelated}
  input:
    blocks:
      - {id: blk_4f2b, file_path: alerts/latency.rules, content: "alert: SlowCheckout\nexpr: checkout_p99_seconds > 2\nfor: 10m"}
    turn: {text: "Two million photos at 3 MB each come to about 6 TB before replication.", tool_calls: []}
  expected: []
