# The turn repeats part of a block word for word.

- id: quote-sql-concatenation
  note: Quotes one line of code inline.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_8b2e
        file_path: reports/search.py
        content: |
          def find(cursor, name):
              cursor.execute("SELECT * FROM customers WHERE name = '" + name + "'")
              return cursor.fetchall()
      - {id: blk_47f9, file_path: reports/export.py, content: "writer = csv.writer(handle, dialect='excel')"}
    turn:
      text: |
        This breaks on O'Brien: `cursor.execute("SELECT * FROM customers WHERE name = '" + name + "'")`.
        Use a bound parameter.
      tool_calls: []
  expected: [blk_8b2e]

- id: quote-java-exception
  note: Quotes the message from a stack trace.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_d57a
        file_path: null
        content: |
          java.lang.NullPointerException: Cannot invoke "Address.getZip()" because "shipping" is null
              at shop.Rates.quote(Rates.java:58)
    turn:
      text: 'The key part is Cannot invoke "Address.getZip()" because "shipping" is null. Digital orders have no address.'
      tool_calls: []
  expected: [blk_d57a]

- id: quote-fenced-typescript
  note: Repeats several lines in a code fence.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_30c6
        file_path: ui/Clock.tsx
        content: |
          useEffect(() => {
            setInterval(() => setNow(Date.now()), 1000);
          }, []);
      - {id: blk_ea91, file_path: ui/Badge.tsx, content: "export const Badge = ({ n }) => <span className=\"badge\">{n}</span>;"}
    turn:
      text: |
        The timer is never cleared:
        ```tsx
        useEffect(() => {
          setInterval(() => setNow(Date.now()), 1000);
        }, []);
        ```
      tool_calls: []
  expected: [blk_30c6]

- id: quote-contributing-rule
  note: A block quotation from a guide.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_6f08
        file_path: CONTRIBUTING.md
        content: "Fork the project first. Every change to the public API needs a changelog entry. Squash before merging."
    turn:
      text: "The guide says:\n\n> Every change to the public API needs a changelog entry.\n\nSo we need one."
      tool_calls: []
  expected: [blk_6f08]

- id: quote-borrow-checker
  note: Quotes one compiler run and ignores an older one.
  tags: {kind: quotation}
  input:
    blocks:
      - {id: blk_a3d5, file_path: null, content: "error[E0432]: unresolved import `serde_yaml`"}
      - id: blk_1c7b
        file_path: null
        content: "error[E0502]: cannot borrow `self.nodes` as mutable because it is also borrowed as immutable"
    turn:
      text: We get "cannot borrow `self.nodes` as mutable because it is also borrowed" as the iterator is still alive.
      tool_calls: []
  expected: [blk_1c7b]

- id: quote-french-spec
  note: Quotes French prose with accents.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_95e0
        file_path: docs/règles.md
        content: "Facturation. Une facture émise ne peut être ni modifiée ni supprimée ; seul un avoir la corrige."
    turn:
      text: "Impossible : « Une facture émise ne peut être ni modifiée ni supprimée ». Je propose donc un avoir."
      tool_calls: []
  expected: [blk_95e0]

- id: quote-korean-ticket
  note: Quotes a Korean bug report.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_4e83
        file_path: null
        content: "재현 방법: 장바구니에 상품을 담은 뒤 로그아웃하고 다시 로그인하면 담아 둔 상품이 모두 사라집니다. 모바일에서만 발생합니다."
    turn:
      text: "\"장바구니에 상품을 담은 뒤 로그아웃하고 다시 로그인하면 담아 둔 상품이 모두 사라집니다\"라는 증상은 쿠키 문제로 보입니다."
      tool_calls: []
  expected: [blk_4e83]

- id: quote-postgres-log
  note: Quotes the middle line of a log.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_c9f4
        file_path: logs/postgres.log
        content: |
          03:14:02 LOG:  checkpoint starting: time
          03:14:09 FATAL:  remaining connection slots are reserved for superusers
          03:14:31 LOG:  checkpoint complete
      - {id: blk_72a1, file_path: logs/cron.log, content: "02:00:00 CMD (/usr/local/bin/renew-certificates --quiet)"}
    turn: {text: "At 03:14 we hit 'remaining connection slots are reserved for superusers', so a pool leaks.", tool_calls: []}
  expected: [blk_c9f4]

- id: quote-nginx-directive
  note: Quotes one directive of a configuration.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_0d6c
        file_path: nginx/site.conf
        content: |
          location / {
              add_header Cache-Control "public, max-age=31536000, immutable";
          }
    turn:
      text: Users see the old page because `add_header Cache-Control "public, max-age=31536000, immutable";` covers HTML too.
      tool_calls: []
  expected: [blk_0d6c]

- id: quote-contradicting-docs
  note: Quotes two blocks against each other.
  tags: {kind: quotation}
  input:
    blocks:
      - {id: blk_b83f, file_path: docs/api.md, content: "All timestamps in responses are in UTC, formatted as RFC 3339."}
      - {id: blk_5a27, file_path: docs/faq.md, content: "Times are returned in the time zone of the account owner."}
      - {id: blk_f1e8, file_path: docs/errors.md, content: "A 409 means that the resource changed since you last read it."}
    turn:
      text: >-
        One page says "All timestamps in responses are in UTC, formatted as RFC 3339" and the other
        "Times are returned in the time zone of the account owner". Which is right?
      tool_calls: []
  expected: [blk_b83f, blk_5a27]

- id: quote-regular-expression
  note: The quotation is full of backslashes.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_29b0
        file_path: bin/parse_access.pl
        content: 'my ($ip, $when) = $line =~ /^(\d+\.\d+\.\d+\.\d+)\s+\S+\s+\S+\s+\[([^\]]+)\]/ or next;'
    turn:
      text: 'The pattern /^(\d+\.\d+\.\d+\.\d+)\s+\S+\s+\S+\s+\[([^\]]+)\]/ silently skips IPv6 clients.'
      tool_calls: []
  expected: [blk_29b0]

- id: quote-in-suggested-diff
  note: The quoted line is the minus side of a suggested change.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_7e4d
        file_path: net/frame.c
        content: "uint8_t *buf = malloc(header->count * sizeof(struct entry));\nread_entries(fd, buf);"
    turn:
      text: |
        The product can overflow. I suggest:
        -uint8_t *buf = malloc(header->count * sizeof(struct entry));
        +uint8_t *buf = calloc(header->count, sizeof(struct entry));
      tool_calls: []
  expected: [blk_7e4d]

- id: quote-json-error-body
  note: Quotes a field of an HTTP response.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_e0a9
        file_path: null
        content: '{"status":422,"detail":"start_date must be earlier than end_date for recurring plans"}'
      - {id: blk_64cd, file_path: null, content: '{"status":200,"version":"4.18.0","region":"eu-west"}'}
    turn: {text: "It answers start_date must be earlier than end_date for recurring plans: we swap the two.", tool_calls: []}
  expected: [blk_e0a9]

- id: quote-commit-with-emoji
  note: The quotation has characters outside the basic plane.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_18f5
        file_path: null
        content: "9c1e2aa 🚀 Switch image resizing to the worker pool 🧵\n41b07d3 📝 Fix typos"
    turn: {text: "My suspect is \"🚀 Switch image resizing to the worker pool 🧵\", merged on Tuesday.", tool_calls: []}
  expected: [blk_18f5]

- id: quote-windows-error
  note: Quotes a message that holds a Windows path, from a block with CRLF line ends.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_ad32
        file_path: null
        content: "Copying files...\r\nAccess to the path 'D:\\inetpub\\portal\\bin\\Portal.dll' is denied.\r\n"
    turn:
      text: Stop the app pool first; "Access to the path 'D:\inetpub\portal\bin\Portal.dll' is denied" means it is locked.
      tool_calls: []
  expected: [blk_ad32]

- id: quote-sql-join
  note: Quotes a join condition.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_56b1
        file_path: models/revenue.sql
        content: |
          select o.day, sum(o.total)
          from orders o
          left join shipments s on s.customer_id = o.customer_id
          group by 1
      - {id: blk_cb7e, file_path: models/signups.sql, content: "select created_at::date, count(*) from accounts group by 1"}
    turn: {text: "Revenue is inflated by `left join shipments s on s.customer_id = o.customer_id`, which fans out.", tool_calls: []}
  expected: [blk_56b1]

- id: quote-user-requirement
  note: Quotes a pasted requirement while starting on unrelated files.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_f74a
        file_path: null
        content: "From the customer: exports must open in Excel without an import dialog, umlauts included."
    turn:
      text: Since "exports must open in Excel without an import dialog", we need a byte order mark.
      tool_calls:
        - {name: Grep, arguments: {pattern: text/csv}}
  expected: [blk_f74a]

- id: quote-whole-crontab
  note: The quotation is the whole block.
  tags: {kind: quotation}
  input:
    blocks:
      - {id: blk_83d9, file_path: null, content: "* 2 * * * /opt/backup/bin/snapshot --full --compress"}
    turn: {text: "`* 2 * * * /opt/backup/bin/snapshot --full --compress` runs sixty times a night, not once.", tool_calls: []}
  expected: [blk_83d9]

- id: quote-lua-comment
  note: Quotes a comment from the middle of a longer block.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_3fc2
        file_path: game/physics.lua
        content: |
          local M = {}
          function M.step(world, dt)
            -- clamp dt or fast bullets tunnel through thin walls
            dt = math.min(dt, 1 / 30)
            for _, body in ipairs(world.bodies) do
              body.x = body.x + body.vx * dt
            end
          end
          return M
    turn: {text: "I'd keep that line. Its author warns: clamp dt or fast bullets tunnel through thin walls.", tool_calls: []}
  expected: [blk_3fc2]

- id: quote-terraform-plan
  note: Quotes the alarming line of a plan.
  tags: {kind: quotation}
  input:
    blocks:
      - id: blk_9a56
        file_path: null
        content: "# module.db.aws_rds_cluster.primary must be replaced\nPlan: 1 to add, 0 to change, 1 to destroy."
      - {id: blk_21e7, file_path: null, content: "Terraform has been successfully initialized!"}
    turn: {text: "Don't apply yet: module.db.aws_rds_cluster.primary must be replaced, and that loses the data.", tool_calls: []}
  expected: [blk_9a56]
