# The turn names a block by its id.

- id: id-in-sentence
  note: Names one of two blocks in plain prose.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_41d8, file_path: src/retry.py, content: "for attempt in range(5):\n    time.sleep(2**attempt)"}
      - {id: blk_9e27, file_path: src/cli.py, content: "parser.add_argument('--verbose', action='store_true')"}
    turn: {text: "The loop in blk_41d8 has no jitter, so all clients come back at once.", tool_calls: []}
  expected: [blk_41d8]

- id: id-in-backticks
  note: The id is set as inline code.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_f26b, file_path: null, content: "npm ERR! ERESOLVE unable to resolve dependency tree"}
    turn: {text: "The failure in `blk_f26b` is a peer dependency conflict.", tool_calls: []}
  expected: [blk_f26b]

- id: expand-stubbed-block
  note: A tool restores a block by id.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_0c93, file_path: api/openapi.yaml, content: "openapi: 3.1.0\ninfo:\n  title: Bookings\n"}
      - {id: blk_b5a4, file_path: null, content: "142 passed in 8.31s"}
    turn:
      text: I need the full schema again.
      tool_calls:
        - {name: expand_block, arguments: {block_id: blk_0c93}}
  expected: [blk_0c93]

- id: compare-two-benchmarks
  note: Names two blocks out of three.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_6d10, file_path: null, content: "BenchmarkEncode-8   412003   2904 ns/op   14 allocs/op"}
      - {id: blk_e7f2, file_path: null, content: "go version go1.22.3 linux/arm64"}
      - {id: blk_38cb, file_path: null, content: "BenchmarkEncode-8   988120   1187 ns/op    2 allocs/op"}
    turn: {text: "Between blk_6d10 and blk_38cb the time fell by 59%.", tool_calls: []}
  expected: [blk_6d10, blk_38cb]

- id: footnote-citation
  note: The id is a citation in brackets.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: doc-retention-4, file_path: policy/retention.md, content: "Audit events are kept for seven years."}
      - {id: doc-access-2, file_path: policy/access.md, content: "Production access needs a second approver."}
    turn: {text: "No, the purge job must skip that table [doc-retention-4].", tool_calls: []}
  expected: [doc-retention-4]

- id: ulid-block-id
  note: The ids are ULIDs with a common time prefix.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: 01HZX3M8Q4T7V2B9K6N5R1C0DE, file_path: null, content: "Seq Scan on events  (cost=0.00..91422.10 rows=48)"}
      - {id: 01HZX3M8Q4W0F5G3J8P2S7Y4AB, file_path: null, content: "List of relations: events, users, teams"}
    turn: {text: "The plan in 01HZX3M8Q4T7V2B9K6N5R1C0DE shows that no index is used.", tool_calls: []}
  expected: [01HZX3M8Q4T7V2B9K6N5R1C0DE]

- id: uuid-in-nested-filter
  note: The id is deep in a structured query.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: 3f2b8c1e-5a47-4d90-b6e3-7c1d09a4f852, file_path: null, content: "OOMKilled: container indexer, limit 512Mi"}
    turn:
      text: ""
      tool_calls:
        - name: context_query
          arguments:
            where: {any: [{field: id, in: [3f2b8c1e-5a47-4d90-b6e3-7c1d09a4f852]}]}
            limit: 1
  expected: [3f2b8c1e-5a47-4d90-b6e3-7c1d09a4f852]

- id: id-in-chinese-text
  note: No spaces surround the id.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_a8e6, file_path: conf/redis.conf, content: "maxmemory 256mb\nmaxmemory-policy noeviction"}
      - {id: blk_527f, file_path: conf/my.cnf, content: "[mysqld]\nmax_connections=300"}
    turn: {text: "根据blk_a8e6中的配置，内存写满后新的写入会直接报错。", tool_calls: []}
  expected: [blk_a8e6]

- id: id-in-arabic-text
  note: The id sits in right-to-left prose.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_d40a, file_path: styles/nav.css, content: ".nav-item { margin-left: 12px; float: left; }"}
    turn: {text: "المشكلة في blk_d40a لأن الهوامش لا تنعكس مع اتجاه الصفحة.", tool_calls: []}
  expected: [blk_d40a]

- id: ids-in-markdown-table
  note: A table gives a verdict on each of three blocks.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_1b85, file_path: null, content: "FAIL checkout.spec.ts: timeout 30000ms exceeded"}
      - {id: blk_7ac4, file_path: null, content: "FAIL search.spec.ts: expected 10, received 9"}
      - {id: blk_c06f, file_path: null, content: "FAIL login.spec.ts: net::ERR_CONNECTION_RESET"}
      - {id: blk_93d2, file_path: .nvmrc, content: "v20.12.2"}
    turn:
      text: |
        | Run | Verdict |
        |---|---|
        |blk_1b85|flaky|
        |blk_7ac4|real bug|
        |blk_c06f|flaky|
      tool_calls: []
  expected: [blk_1b85, blk_7ac4, blk_c06f]

- id: pin-list-of-ids
  note: A tool takes a list of ids.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_5e39, file_path: schema.prisma, content: "model Post { id Int @id\n  authorId Int }"}
      - {id: blk_82a7, file_path: null, content: "added 412 packages in 9s"}
      - {id: blk_fd14, file_path: null, content: "Requirement: drafts are visible to their author only."}
    turn:
      text: I'll need these two throughout.
      tool_calls:
        - {name: pin_blocks, arguments: {ids: [blk_5e39, blk_fd14]}}
  expected: [blk_5e39, blk_fd14]

- id: id-possessive
  note: An apostrophe follows the id.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_2f61, file_path: src/Parser.hs, content: "firstToken :: [Token] -> Token\nfirstToken = head"}
    turn: {text: "blk_2f61's only function is partial and will crash on empty input.", tool_calls: []}
  expected: [blk_2f61]

- id: id-in-link-target
  note: The id is part of a link.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_b90e, file_path: null, content: "panic: assignment to entry in nil map\ngoroutine 17 [running]:"}
      - {id: blk_46c3, file_path: Makefile, content: "lint:\n\tgolangci-lint run\n"}
    turn: {text: "See [the earlier crash](context://blocks/blk_b90e): it has the same cause.", tool_calls: []}
  expected: [blk_b90e]

- id: tool-use-id
  note: The block's id is that of the call that produced it.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: call_Vq81mZt4, file_path: null, content: "/dev/sda1  98G  97G  0  100% /"}
      - {id: call_Hd03pLx9, file_path: null, content: "Mem: 15Gi 3.1Gi 9.8Gi"}
    turn: {text: "The disk is full (result of call_Vq81mZt4), which explains the failed writes.", tool_calls: []}
  expected: [call_Vq81mZt4]

- id: id-in-todo-item
  note: The id is in the prose of a to-do item.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_79ed, file_path: null, content: "warning: unused import: `std::fmt`\nwarning: variable does not need to be mutable"}
    turn:
      text: Noting what is left.
      tool_calls:
        - name: TodoWrite
          arguments:
            todos:
              - {content: Add the streaming decoder, status: completed}
              - {content: Clear the warnings listed in blk_79ed, status: pending}
  expected: [blk_79ed]

- id: id-with-line-range
  note: A line range follows the id.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_e15c, file_path: R/model.R, content: "d <- scale(d)\ntrain <- d[idx, ]\ntest <- d[-idx, ]"}
      - {id: blk_0a48, file_path: R/plots.R, content: "ggplot(d, aes(age, income)) + geom_point()"}
    turn: {text: "There is leakage at blk_e15c:1-3, since scaling comes before the split.", tool_calls: []}
  expected: [blk_e15c]

- id: id-declared-stale
  note: Calling a block stale still refers to it.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: blk_63b7, file_path: null, content: "Coverage: 71.4% of statements"}
    turn:
      text: Die Zahl in blk_63b7 stammt von vor dem Umbau; ich messe neu.
      tool_calls:
        - {name: Bash, arguments: {command: go test -cover ./...}}
  expected: [blk_63b7]

- id: namespaced-id
  note: The id has punctuation that is special in patterns.
  tags: {kind: id-mention}
  input:
    blocks:
      - {id: "ctx:web[3]+a", file_path: null, content: "Rate limit: 600 requests a minute for each token."}
      - {id: "ctx:web[4]+a", file_path: null, content: "Webhooks are signed with HMAC-SHA256."}
    turn: {text: "Going by ctx:web[3]+a, ten a second is the most we can send.", tool_calls: []}
  expected: ["ctx:web[3]+a"]
