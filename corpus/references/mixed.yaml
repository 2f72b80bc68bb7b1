# The turn refers to blocks in several ways at once.

- id: quote-error-edit-source
  note: Quotes a traceback and edits the file at fault.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_4b17, file_path: null, content: "TypeError: can't compare offset-naive and offset-aware datetimes"}
      - {id: blk_d8a0, file_path: jobs/expire.py, content: "if token.expires_at < datetime.utcnow():\n    token.revoke()"}
      - {id: blk_6c3e, file_path: jobs/digest.py, content: "def weekly_digest(team):\n    return render(team.activity)"}
    turn:
      text: The clock call is why it "can't compare offset-naive and offset-aware datetimes".
      tool_calls:
        - {name: Edit, arguments: {file_path: jobs/expire.py, old_string: utcnow(), new_string: now(UTC)}}
  expected: [blk_4b17, blk_d8a0]

- id: one-block-three-ways
  note: Names, quotes and edits the same block.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_f59d, file_path: server/cors.js, content: "app.use(cors({ origin: '*', credentials: true, maxAge: 600 }));"}
    turn:
      text: "Browsers reject `cors({ origin: '*', credentials: true, maxAge: 600 })` from blk_f59d."
      tool_calls:
        - {name: Edit, arguments: {file_path: server/cors.js, old_string: "'*'", new_string: allowedOrigins}}
  expected: [blk_f59d]

- id: three-blocks-three-ways
  note: One block is named, one quoted, one edited and one left alone.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_07e4, file_path: null, content: "Warning  Unhealthy  kubelet  Liveness probe failed: connection refused"}
      - {id: blk_b26a, file_path: null, content: "Started CatalogApplication in 47.912 seconds (process running for 49.3)"}
      - {id: blk_8d51, file_path: chart/values.yaml, content: "livenessProbe:\n  initialDelaySeconds: 10\n"}
      - {id: blk_ec98, file_path: chart/Chart.yaml, content: "name: catalog\nversion: 0.9.1\n"}
    turn:
      text: The restarts in blk_07e4 follow from "Started CatalogApplication in 47.912 seconds". It needs longer.
      tool_calls:
        - {name: Edit, arguments: {file_path: chart/values.yaml, old_string: ": 10", new_string: ": 60"}}
  expected: [blk_07e4, blk_b26a, blk_8d51]

- id: id-as-model-for-edit
  note: Takes one block as the pattern for a change to another.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_52cf, file_path: lib/screens/home.dart, content: "void dispose() { _scroll.dispose(); super.dispose(); }"}
      - {id: blk_a71b, file_path: lib/screens/search.dart, content: "final _query = TextEditingController();"}
    turn:
      text: I'll release the controller the way blk_52cf does.
      tool_calls:
        - {name: insert, arguments: {path: lib/screens/search.dart, line: 18, text: "void dispose() { _query.dispose(); }"}}
  expected: [blk_52cf, blk_a71b]

- id: spanish-quote-and-read
  note: Quotes a Spanish requirement and opens the code.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_3e60, file_path: docs/envíos.md, content: "El envío es gratuito a partir de 50 €, salvo a Canarias y Baleares."}
      - {id: blk_c1d4, file_path: tienda/envio.py, content: "def coste(pedido):\n    return 0 if pedido.total >= 50 else 4.95"}
    turn:
      text: La regla dice «gratuito a partir de 50 €, salvo a Canarias y Baleares». Busco la excepción.
      tool_calls:
        - {name: Read, arguments: {file_path: tienda/envio.py}}
  expected: [blk_3e60, blk_c1d4]

- id: expand-and-run
  note: One call takes an id and another takes a path.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_9f2c, file_path: null, content: "p50=41ms p95=380ms p99=1.9s errors=0.2%"}
      - {id: blk_75b3, file_path: load/checkout.js, content: "export const options = { vus: 200, duration: '2m' };"}
    turn:
      text: Fetching the old figures and measuring again.
      tool_calls:
        - {name: expand_block, arguments: {block_id: blk_9f2c}}
        - {name: Bash, arguments: {command: k6 run load/checkout.js}}
  expected: [blk_9f2c, blk_75b3]

- id: windows-project-and-build-log
  note: Names a build log and edits a project file by a relative Windows path.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_1d8e, file_path: 'src\Api\Api.csproj', content: "<TargetFramework>net6.0</TargetFramework>"}
      - {id: blk_e4f6, file_path: null, content: "error NU1202: Package Polly.Next 2.0.0 is not compatible with net6.0"}
      - {id: blk_60a5, file_path: 'src\Api\appsettings.json', content: '{"AllowedHosts": "*"}'}
    turn:
      text: blk_e4f6 calls for a newer framework.
      tool_calls:
        - {name: Edit, arguments: {file_path: 'E:\dev\crm\src\Api\Api.csproj', old_string: net6.0, new_string: net8.0}}
  expected: [blk_1d8e, blk_e4f6]

- id: summary-names-and-quotes
  note: A closing summary with no tool calls.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_b47c, file_path: src/Dedup.scala, content: "events.dropDuplicates(\"event_id\").repartition(64)"}
      - {id: blk_2a93, file_path: null, content: "Tests: succeeded 58, failed 0, canceled 0, ignored 2, pending 0"}
      - {id: blk_d06b, file_path: null, content: "Downloading scala-library-2.13.14.jar"}
    turn:
      text: "Done. The fix is in blk_b47c, and the suite reports succeeded 58, failed 0, canceled 0, ignored 2."
      tool_calls: []
  expected: [blk_b47c, blk_2a93]

- id: advisory-and-requirements
  note: Quotes an audit and bumps the pin.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_8e15, file_path: requirements/base.txt, content: "flask==3.0.3\nthumbkit==1.4.0\n"}
      - {id: blk_49d7, file_path: null, content: "thumbkit 1.4.0: unbounded memory use when decoding animated images; fixed in 1.4.2"}
      - {id: blk_fa30, file_path: requirements/docs.txt, content: "sphinx==7.3.7\n"}
    turn:
      text: We accept uploads, so "unbounded memory use when decoding animated images" affects us.
      tool_calls:
        - {name: Bash, arguments: {command: "sed -i 's/1.4.0/1.4.2/' requirements/base.txt"}}
  expected: [blk_8e15, blk_49d7]

- id: delegation-with-id-and-path
  note: One delegated task carries a path and an id in separate fields.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_c63a, file_path: rtl/fifo.sv, content: "assign full = (wr_ptr == rd_ptr);"}
      - {id: blk_05f1, file_path: null, content: "Assertion no_overflow failed at 1250 ns"}
    turn:
      text: ""
      tool_calls:
        - name: delegate
          arguments:
            task: {goal: Find the cause of the failure, context: {blocks: [blk_05f1], files: [{path: rtl/fifo.sv}]}}
  expected: [blk_c63a, blk_05f1]

- id: edit-plus-unspoken-source
  note: Edits one block by a rule that it restates from another.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_7c82, file_path: docs/style.md, content: "Money is always stored as an integer number of cents."}
      - {id: blk_e92d, file_path: db/schema.rb, content: "t.float :price\nt.string :sku"}
    turn:
      text: Your style guide forbids fractional amounts in the database, so I'm changing the column.
      tool_calls:
        - {name: Edit, arguments: {file_path: db/schema.rb, old_string: "float :price", new_string: "integer :price_cents"}}
  expected: [blk_7c82, blk_e92d]

- id: long-context-two-used
  note: Two of six blocks are used.
  tags: {kind: mixed}
  input:
    blocks:
      - {id: blk_36e9, file_path: package.json, content: '{"name": "kiosk", "private": true}'}
      - {id: blk_af04, file_path: src/stores/user.js, content: "export const useUser = defineStore('user', {});"}
      - {id: blk_58bd, file_path: src/views/Menu.vue, content: '<li v-for="dish in dishes">{{ dish.name }}</li>'}
      - {id: blk_d2c8, file_path: null, content: "VITE v5.2.11 ready in 312 ms"}
      - {id: blk_914f, file_path: null, content: "4:5 error Elements in iteration expect to have 'v-bind:key' directives"}
      - {id: blk_6b70, file_path: src/router.js, content: "const routes = [{ path: '/', component: Home }];"}
    turn:
      text: "One lint error is left: Elements in iteration expect to have 'v-bind:key' directives."
      tool_calls:
        - {name: Edit, arguments: {file_path: src/views/Menu.vue, old_string: 'dishes"', new_string: 'dishes" :key="dish.id"'}}
  expected: [blk_58bd, blk_914f]
