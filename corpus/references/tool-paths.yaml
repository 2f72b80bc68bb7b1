# The turn calls a tool on a block's file.

- id: read-auth-module
  note: Reads the file that the block holds.
  tags: {kind: tool-path}
  input:
    blocks:
      - id: blk_7f3a
        file_path: src/auth.py
        content: |
          def verify_password(user, password):
              return bcrypt.checkpw(password.encode(), user.password_hash)
      - {id: blk_19c0, file_path: src/mailer.py, content: "def send_welcome(user):\n    queue.put(user.email)\n"}
    turn:
      text: Let me take another look before changing anything.
      tool_calls:
        - {name: Read, arguments: {file_path: src/auth.py}}
  expected: [blk_7f3a]

- id: edit-go-timeout
  note: Edits a Go file and says nothing.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_a210, file_path: go.mod, content: "module example.com/ledger\n\ngo 1.22\n"}
      - id: blk_5be1
        file_path: internal/server/server.go
        content: 'srv := &http.Server{Addr: ":8080", Handler: mux, ReadTimeout: 5 * time.Second}'
    turn:
      text: ""
      tool_calls:
        - name: Edit
          arguments: {file_path: internal/server/server.go, old_string: "5 * time", new_string: "30 * time"}
  expected: [blk_5be1]

- id: pytest-single-test
  note: The path is part of a pytest node id in a shell command.
  tags: {kind: tool-path}
  input:
    blocks:
      - id: blk_c4d2
        file_path: tests/test_invoice.py
        content: |
          def test_rounds_half_up():
              assert Invoice(net=Decimal("10.005")).total == Decimal("10.01")
      - {id: blk_08ee, file_path: null, content: "Python 3.12.2"}
    turn:
      text: Running only the one that failed.
      tool_calls:
        - {name: Bash, arguments: {command: "pytest tests/test_invoice.py::test_rounds_half_up -x"}}
  expected: [blk_c4d2]

- id: absolute-path-to-relative-block
  note: The tool takes an absolute path; the block records a relative one.
  tags: {kind: tool-path}
  input:
    blocks:
      - id: blk_e671
        file_path: app/models/order.rb
        content: "class Order < ApplicationRecord\n  has_many :line_items, dependent: :destroy\nend\n"
      - {id: blk_3d94, file_path: config/routes.rb, content: "resources :orders, only: %i[index show]"}
    turn:
      text: Checking for callbacks.
      tool_calls:
        - {name: Read, arguments: {file_path: /home/dana/shop/app/models/order.rb, offset: 1, limit: 80}}
  expected: [blk_e671]

- id: windows-csharp-read
  note: A Windows path with backslashes.
  tags: {kind: tool-path}
  input:
    blocks:
      - id: blk_b7a8
        file_path: 'C:\repos\Payroll\Services\TaxService.cs'
        content: "public decimal Withhold(Employee e) => e.Gross * _rates.For(e.State);"
      - id: blk_62f5
        file_path: 'C:\repos\Payroll\Program.cs'
        content: "var builder = WebApplication.CreateBuilder(args);"
    turn:
      text: I want to see the constructor too.
      tool_calls:
        - {name: Read, arguments: {file_path: 'C:\repos\Payroll\Services\TaxService.cs'}}
  expected: [blk_b7a8]

- id: powershell-unc-share
  note: A UNC path, quoted inside a PowerShell command.
  tags: {kind: tool-path}
  input:
    blocks:
      - id: blk_f03c
        file_path: '\\build01\drops\nightly\msbuild.log'
        content: "error MSB3073: The command \"signtool sign\" exited with code 1."
    turn:
      text: The cause should be a few lines earlier.
      tool_calls:
        - {name: PowerShell, arguments: {command: 'Get-Content "\\build01\drops\nightly\msbuild.log" -Tail 200'}}
  expected: [blk_f03c]

- id: nested-workspace-edit
  note: The path sits five levels down, in a file URI.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_4471, file_path: web/src/hooks/useCart.ts, content: "export function useCrat() { return useContext(Cart); }"}
      - {id: blk_9ab3, file_path: web/src/theme.ts, content: "export const spacing = [0, 4, 8, 16, 32];"}
    turn:
      text: Fixing the misspelt name.
      tool_calls:
        - name: lsp_apply_edit
          arguments:
            edit:
              documentChanges:
                - textDocument: {uri: "file:///srv/web/src/hooks/useCart.ts", version: 7}
                  edits:
                    - {range: {start: {line: 0, character: 16}, end: {line: 0, character: 23}}, newText: useCart}
  expected: [blk_4471]

- id: read-many-rust-files
  note: One call reads two of three tracked files.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_d1e0, file_path: crates/syntax/src/lexer.rs, content: "pub struct Lexer<'a> { rest: &'a str, line: u32 }"}
      - {id: blk_77b6, file_path: crates/cli/src/args.rs, content: "#[derive(Parser)]\nstruct Args { input: PathBuf }"}
      - {id: blk_20af, file_path: crates/syntax/src/token.rs, content: "pub enum Token { Ident(String), Int(i64), Eof }"}
    turn:
      text: Float literals will touch both of these.
      tool_calls:
        - {name: read_many_files, arguments: {paths: [crates/syntax/src/lexer.rs, crates/syntax/src/token.rs]}}
  expected: [blk_d1e0, blk_20af]

- id: japanese-file-name
  note: The path and the text are Japanese.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_8c15, file_path: docs/設計/認証フロー.md, content: "# 認証フロー\n\nアクセストークンの有効期限は15分とする。"}
      - {id: blk_6e2d, file_path: docs/設計/画面一覧.md, content: "# 画面一覧\n\n- ログイン\n- 注文履歴"}
    turn:
      text: 設計書をもう一度確認します。
      tool_calls:
        - {name: Read, arguments: {file_path: docs/設計/認証フロー.md}}
  expected: [blk_8c15]

- id: path-with-spaces-and-quotes
  note: The file's name has spaces and double quotes.
  tags: {kind: tool-path}
  input:
    blocks:
      - id: blk_35c9
        file_path: 'notes/Project "Falcon" kickoff.txt'
        content: "Goals: cut checkout latency by half. Owner: payments team."
    turn:
      text: Adding the action items at the bottom.
      tool_calls:
        - {name: append_file, arguments: {path: 'notes/Project "Falcon" kickoff.txt', text: "TODO: baseline p95"}}
  expected: [blk_35c9]

- id: git-diff-terraform
  note: Asks git about the tracked file.
  tags: {kind: tool-path}
  input:
    blocks:
      - id: blk_ac58
        file_path: infra/prod/rds.tf
        content: "resource \"aws_db_instance\" \"main\" {\n  instance_class = \"db.r6g.large\"\n}\n"
      - {id: blk_1f7d, file_path: infra/prod/dns.tf, content: "resource \"aws_route53_zone\" \"root\" {}"}
    turn:
      text: What changed here since the last release?
      tool_calls:
        - {name: Bash, arguments: {command: "git diff v3.2.0..HEAD -- infra/prod/rds.tf"}}
  expected: [blk_ac58]

- id: apply-patch-c-header
  note: The path appears only in a patch's header.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_50d7, file_path: include/ring.h, content: "#define RING_SLOTS 64\ntypedef struct ring ring_t;\n"}
      - {id: blk_ee42, file_path: drivers/uart.c, content: "void uart_isr(void) { ring_push(&rx, UART0->DR); }"}
    turn:
      text: Doubling the buffer.
      tool_calls:
        - name: apply_patch
          arguments:
            patch: |
              --- a/include/ring.h
              +++ b/include/ring.h
              @@ -1 +1 @@
              -#define RING_SLOTS 64
              +#define RING_SLOTS 128
  expected: [blk_50d7]

- id: kubectl-apply-manifest
  note: The path follows an equals sign in a flag.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_9d06, file_path: k8s/worker.yaml, content: "kind: Deployment\nspec:\n  replicas: 3\n"}
      - {id: blk_42b8, file_path: k8s/ingress.yaml, content: "kind: Ingress\nspec:\n  ingressClassName: nginx\n"}
    turn:
      text: A dry run first.
      tool_calls:
        - {name: Bash, arguments: {command: "kubectl apply --dry-run=client --filename=k8s/worker.yaml"}}
  expected: [blk_9d06]

- id: notebook-cell-edit
  note: The argument has a tool-specific name.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_71fa, file_path: analysis/churn.ipynb, content: "df = pd.read_parquet(SOURCE)\ndf.groupby('plan').churned.mean()"}
    turn:
      text: I'll drop the trial accounts before grouping.
      tool_calls:
        - {name: NotebookEdit, arguments: {notebook_path: analysis/churn.ipynb, cell: 3, source: "df = df[~df.trial]"}}
  expected: [blk_71fa]

- id: psql-runs-migration
  note: The path is one element of an argument vector.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_0b63, file_path: db/0041_add_coupons.sql, content: "CREATE TABLE coupons (code text PRIMARY KEY);"}
      - {id: blk_c8e9, file_path: db/0042_index_email.sql, content: "CREATE INDEX CONCURRENTLY ON users (lower(email));"}
    turn:
      text: Applying the newest one to the development database.
      tool_calls:
        - {name: exec, arguments: {argv: [psql, -d, shop_dev, -f, db/0042_index_email.sql], timeout: 60}}
  expected: [blk_c8e9]

- id: grep-nginx-log
  note: Searches the log that the block samples.
  tags: {kind: tool-path}
  input:
    blocks:
      - id: blk_2e84
        file_path: /var/log/nginx/error.log
        content: "2024/05/14 09:12:44 [error] 812#812: *5531 upstream timed out (110: Connection timed out)"
      - {id: blk_f5b0, file_path: /etc/hosts, content: "127.0.0.1 localhost"}
    turn:
      text: How often does this happen?
      tool_calls:
        - {name: Grep, arguments: {pattern: upstream, path: /var/log/nginx/error.log, output_mode: count}}
  expected: [blk_2e84]

- id: three-calls-java
  note: Two calls edit tracked files and a third runs the build.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_6a1c, file_path: src/main/java/shop/Basket.java, content: "public int size() { return items.size(); }"}
      - {id: blk_d93e, file_path: src/test/java/shop/BasketTest.java, content: "assertEquals(2, basket.size());"}
      - {id: blk_84f7, file_path: docs/onboarding.md, content: "Ask in the team channel for VPN access."}
    turn:
      text: Renaming the method and its one caller.
      tool_calls:
        - {name: Edit, arguments: {file_path: src/main/java/shop/Basket.java, old_string: int size, new_string: int count}}
        - {name: Edit, arguments: {file_path: src/test/java/shop/BasketTest.java, old_string: size, new_string: count}}
        - {name: Bash, arguments: {command: ./gradlew test}}
  expected: [blk_6a1c, blk_d93e]

- id: overwrite-dockerfile
  note: Replaces the tracked file whole.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_37ad, file_path: docker/api.Dockerfile, content: "FROM node:16\nCOPY . .\nRUN npm install\n"}
    turn:
      text: Moving to a smaller, supported base image.
      tool_calls:
        - {name: Write, arguments: {file_path: docker/api.Dockerfile, content: "FROM node:22-slim\nCOPY . .\nRUN npm ci\n"}}
  expected: [blk_37ad]

- id: paths-as-mapping-keys
  note: The tool takes a mapping from path to new content.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_be20, file_path: locales/de.json, content: '{"save": "Speichern", "delete": "Löschen"}'}
      - {id: blk_4c5f, file_path: locales/pl.json, content: '{"save": "Zapisz", "delete": "Usuń"}'}
    turn:
      text: Adding the missing German string.
      tool_calls:
        - name: write_files
          arguments:
            files:
              locales/de.json: '{"save": "Speichern", "delete": "Löschen", "undo": "Rückgängig"}'
  expected: [blk_be20]

- id: two-chunks-of-one-file
  note: Both blocks are parts of the file that is reformatted.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_a0f1, file_path: lib/billing/plan.ex, content: "defmodule Billing.Plan do\n  use Ecto.Schema"}
      - {id: blk_59d8, file_path: lib/billing/plan.ex, content: "  def price(%{tier: :pro}),do: 4900\nend"}
      - {id: blk_e3c7, file_path: mix.exs, content: "def project, do: [app: :billing]"}
    turn:
      text: ""
      tool_calls:
        - {name: Bash, arguments: {command: mix format lib/billing/plan.ex}}
  expected: [blk_a0f1, blk_59d8]

- id: next-dynamic-route
  note: The path has brackets and parentheses.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_13b4, file_path: "app/(shop)/items/[slug]/page.tsx", content: "export default async function Item({ params }) {}"}
      - {id: blk_7d6e, file_path: "app/(shop)/layout.tsx", content: "export const metadata = { title: 'Shop' };"}
    turn:
      text: The 404 must come from here.
      tool_calls:
        - {name: Read, arguments: {file_path: "app/(shop)/items/[slug]/page.tsx"}}
  expected: [blk_13b4]

- id: rename-swift-file
  note: The tracked file is the source of a move.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_cf39, file_path: Sources/App/Helpers.swift, content: "extension Date { var isWeekend: Bool { false } }"}
    turn:
      text: It holds one extension, so it can be named for it.
      tool_calls:
        - {name: move_file, arguments: {source: Sources/App/Helpers.swift, destination: Sources/App/Date+Weekend.swift}}
  expected: [blk_cf39]

- id: delegate-review-php
  note: The path is in the prose of a delegated task.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_68a2, file_path: app/Http/UploadController.php, content: "$request->file('avatar')->store('public');"}
      - {id: blk_b14d, file_path: composer.json, content: '{"require": {"laravel/framework": "^11.0"}}'}
    turn:
      text: I'll have this checked separately.
      tool_calls:
        - {name: Task, arguments: {prompt: "Review app/Http/UploadController.php for missing size and type validation."}}
  expected: [blk_68a2]

- id: batch-of-nested-calls
  note: A batch tool wraps two other calls.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_2c90, file_path: proto/user.proto, content: "message User { string name = 1; reserved 2; }"}
      - {id: blk_f8d3, file_path: buf.gen.yaml, content: "version: v2\nplugins:\n  - local: protoc-gen-go\n"}
      - {id: blk_45e6, file_path: null, content: "On branch main\nnothing to commit, working tree clean"}
    turn:
      text: ""
      tool_calls:
        - name: batch
          arguments:
            stop_on_error: true
            calls:
              - {tool: read, input: {target: {path: proto/user.proto, range: null}}}
              - {tool: read, input: {target: {path: buf.gen.yaml, range: [1, 20]}}}
  expected: [blk_2c90, blk_f8d3]

- id: shellcheck-dot-slash
  note: The command writes the path with a leading dot and slash.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_91c7, file_path: scripts/rotate.sh, content: "#!/bin/sh\nfor f in $LOGS/*.log; do gzip $f; done\n"}
    turn:
      text: The linter will list the unquoted variables.
      tool_calls:
        - {name: Bash, arguments: {command: shellcheck ./scripts/rotate.sh}}
  expected: [blk_91c7]

- id: cyrillic-csv-head
  note: A Russian file name in a pipeline.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_0e5a, file_path: данные/продажи_2023.csv, content: "дата;город;сумма\n2023-01-09;Казань;15400"}
      - {id: blk_da72, file_path: данные/склады.csv, content: "код;город\n16;Казань"}
    turn:
      text: Посчитаю число городов.
      tool_calls:
        - {name: Bash, arguments: {command: "cut -d';' -f2 данные/продажи_2023.csv | sort -u | wc -l"}}
  expected: [blk_0e5a]

- id: review-comment-kotlin
  note: Leaves a review comment on the tracked file.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_53f8, file_path: app/src/main/SyncWorker.kt, content: "GlobalScope.launch { repository.sync() }"}
    turn:
      text: One comment, otherwise fine.
      tool_calls:
        - name: create_review
          arguments:
            event: COMMENT
            comments:
              - {path: app/src/main/SyncWorker.kt, line: 31, body: This coroutine outlives the worker.}
  expected: [blk_53f8]

- id: python-snippet-opens-config
  note: The path is a string literal in code that the turn runs.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_7b09, file_path: conf/train.toml, content: "[optimizer]\nlr = 3e-4\nwarmup_steps = 2000\n"}
      - {id: blk_ab66, file_path: conf/eval.toml, content: "[data]\nsplit = \"validation\"\n"}
    turn:
      text: Does it even parse?
      tool_calls:
        - {name: python, arguments: {code: "import tomllib\nprint(tomllib.load(open('conf/train.toml', 'rb')))"}}
  expected: [blk_7b09]

- id: delete-old-workflow
  note: Removes one tracked file and leaves its neighbour.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_e84b, file_path: .github/workflows/ci.yml, content: "name: CI\non: [push, pull_request]\n"}
      - {id: blk_26d1, file_path: .github/workflows/nightly.yml, content: "name: Nightly\non:\n  schedule: []\n"}
    turn:
      text: Removing it as you asked.
      tool_calls:
        - {name: Bash, arguments: {command: git rm .github/workflows/nightly.yml}}
  expected: [blk_26d1]

- id: compare-two-env-files
  note: One command names two tracked files.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_c27e, file_path: deploy/staging.env, content: "WORKERS=2\nCACHE_TTL=30\n"}
      - {id: blk_8f40, file_path: deploy/production.env, content: "WORKERS=16\nCACHE_TTL=600\n"}
      - {id: blk_14a9, file_path: deploy/local.env, content: "WORKERS=1\nDEBUG=1\n"}
    turn:
      text: The bug shows in only one environment, so I'll compare them.
      tool_calls:
        - {name: Bash, arguments: {command: diff <(sort deploy/staging.env) <(sort deploy/production.env)}}
  expected: [blk_c27e, blk_8f40]

- id: fill-empty-init
  note: The tracked file is empty.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_3a7c, file_path: geo/__init__.py, content: ""}
    turn:
      text: Exporting the public name.
      tool_calls:
        - {name: Write, arguments: {file_path: geo/__init__.py, content: "from .distance import haversine\n"}}
  expected: [blk_3a7c]

- id: breakpoint-cpp-line
  note: The path carries a line number.
  tags: {kind: tool-path}
  input:
    blocks:
      - {id: blk_96e5, file_path: engine/mesh.cpp, content: "auto& v = vertices_[indices_[i + 3]];"}
      - {id: blk_5d2b, file_path: engine/camera.cpp, content: "view_ = glm::lookAt(eye_, target_, up_);"}
    turn:
      text: Stopping just before the crash.
      tool_calls:
        - {name: debugger, arguments: {commands: ["break engine/mesh.cpp:212", run, info locals]}}
  expected: [blk_96e5]
