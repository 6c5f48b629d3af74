# What no rule explains is Unknown anyway. These rules keep a bug from being explained by a word that it happens to hold.
rules:
  - name: runtime-fault
    class: Unknown
    reason: The language's runtime raised it, so the tool's own code is at fault.
    match:
      - type:
          - "(Type|Reference|Range|Attribute|Key|Index|Name|UnboundLocal|ZeroDivision|Recursion|Assertion|NotImplemented)Error"
          - "(Import|ModuleNotFound|Memory|Overflow|NoMethod|UnicodeEncode|JSONDecode|StackOverflow|OutOfMemory|NoClassDefFound|NoSuchMethod)Error"
          - '(NullPointer|NullReference|ClassCast|InvalidCast|\w{0,6}IndexOutOf\w{5,6}|ConcurrentModification|ObjectDisposed|ClassNotFound|KeyNotFound)Exception'
          - '(ArgumentNull|UninitializedPropertyAccess|NoSuchBean\w{0,20}|Arithmetic|EmptyStack|Frozen)(Error|Exception)'
      - summary:
          # JavaScript
          - "cannot (read|set|destructure|delete|add|assign to|redefine|create) (read only )?propert|cannot convert undefined or null"
          - '\bis not (a function|a constructor|(async )?iterable|extensible)\b|(undefined|null) is not an object|[\w''] is not defined$|\w\.\w{1,60} is undefined'
          - "before initialization|can't (find variable|access property)|assignment to constant|only a getter|reduce of empty"
          - "illegal (invocation|constructor|state)|^illegal argument$|incompatible receiver|right-hand side of|cannot use '…' operator|cannot be invoked without"
          - 'argument must be of type|must be of type \w{1,20}\. Received|circular structure|(serialize a|mix) BigInt|could not be cloned'
          - "invalid (time value|(string|array) length)|maximum call stack|heap out of memory|dynamic require of"
          - "body (is unusable|has already been)|controller is already closed|write after end|headers after they are sent"
          # Python. A KeyError's text is the key alone.
          - '^''…''$|has no attribute|is not (subscriptable|callable)|\bNoneType\b|\bcoroutine\b|\b(str|dict|list|tuple|bytes)\b.{0,20}\bobject\b'
          - '\bobject (of type|does not support|cannot be|is not|has no)|unsupported operand type|not supported between instances|unhashable type'
          - '\(\) (got (an unexpected keyword|multiple values for)|missing \d{1,2} required|takes \d{1,2} positional)|argument( \d)? must be .{1,80}, not '
          - "(list|tuple|string) index out of range|indices must be|values to unpack|pop from (an )?empty|changed size during|cannot (pickle|unpack)"
          - "expected str(,| instance)|can only concatenate|codec can't encode|not JSON serializable|can't compare offset"
          - "referenced before assignment|cannot access local variable|cannot import name|no module named|maximum recursion depth"
          - "event loop is (closed|already running)|(running|different) (event )?loop|never awaited|cancel scope|can't be used in '…' expression"
          - 'unhandled errors in a TaskGroup|created in a thread|threads can only|generator (didn''t|raised|already)|outside of \w{1,20} context'
          # Go and Rust
          - '^panic\b|runtime error: |nil (pointer|map)|interface conversion|concurrent map|closed channel'
          - 'panicked at|called ''…'' on an? |index out of bounds|char boundary|attempt to \w{1,10} with overflow|already (mutably )?borrowed|poison(ed|error)'
          # The JVM, .NET and Ruby
          - "cannot invoke '…'|cannot be cast to|object reference not set|undefined method|no implicit conversion|wrong number of arguments \\(given"
          - "sequence contains (no|more)|no value present|outside the bounds of the array|can't modify frozen|resolve service for type"
          # PHP, Lua, Swift, Dart and C++
          - 'call to (a member|undefined)|undefined (array key|index|variable|property)|\bargument #\d|\ban? (nil|null) value|found nil|is not a subtype of|\bstd::\w|^\*\* \((\w{1,20}Clause|Match|Key|Argument|UndefinedFunction)Error\)'
          # Any language
          - 'Scanner: token too long|^the value of \S{1,40} is out of range|bind(ing)? (message|parameter)'
          - "assertion failed|invariant (violation|failed)|unreachable code|should (never|not) happen|not (yet )?implemented"
          - "cannot find (module|package)|NODE_MODULE_VERSION|bindings file|undefined symbol|dll load failed|segmentation fault"
      - code: 'ERR_(INVALID_ARG_TYPE|MODULE_NOT_FOUND|REQUIRE_ESM|DLOPEN_FAILED|STREAM_\w{1,30}|INVALID_STATE|ASSERTION|STRING_TOO_LONG|CHILD_PROCESS_\w{1,30})|MODULE_NOT_FOUND'
    unless:
      # fetch and URL raise a TypeError for faults that are not the caller's code.
      - summary: "(^|: )(fetch failed|failed to fetch|terminated$|network ?error|invalid url|failed to parse url)"
    examples:
      - "TypeError: Cannot read properties of undefined (reading 'timeout')"
      - "'NoneType' object has no attribute 'cancelled'"
      - { message: "'not found'", type: KeyError }
      - "panic: runtime error: index out of range [3] with length 3"
    counterexamples: "TypeError: fetch failed"

  - name: undefined-in-text
    class: Unknown
    reason: A value that the code lost was written into a path or a message.
    match:
      message: '^[^\n]{0,200}(\[object (Object|Promise)\]|[/\\]undefined\b|[\s''"]undefined[/\\]|\bNaN ?(ms|s|seconds)\b)'
    examples:
      - "ENOENT: no such file or directory, open 'undefined/notes.md'"
      - Timed out after NaN ms

  - name: bad-result
    class: Unknown
    reason: What failed validation or parsing is the tool's own result, not the model's call.
    match:
      - message: '^([^a-z]{0,40}"(code|expected)"|[^\n]{0,160}MCP error)[\s\S]{0,400}"path": ?\[\s{0,20}"(structuredContent|result|tools|jsonrpc|behavior|updatedInput|params",|content",\s{0,20}\d)'
      - summary:
          - 'output (validation|schema)|structured[ _]?(content|output)|validation errors? for \w{0,40}(Result|Response|Output|Content|Message|Observation|Event|Config|Settings|State)\b'
          - '\b(invalid|malformed|unexpected) (tools/call |tool )?(result|response format|output)\b'
          - '(pars(e|ing)|decod(e|ing)|(de)?serializ(e|ing)|(un)?marshal) (the )?(\w{1,12} ){0,2}(response|result|output)\b'
          - "unexpected end of JSON|in JSON at position|unexpected token.{0,80}is not valid JSON|expecting value: line"
          - '\b(tool|handler|executor|function|callback|server)\b.{0,60}\b(must|should|did not|didn''t) return|\breturned (an? )?(invalid|unexpected|malformed|no |none|null|undefined|non-|empty)'
          - '\b(invalid|malformed|unexpected|unparse?able) \w{1,20} (output|result|response)\b|\bunexpected (response|result|content|message|event) (type|shape|format|structure)|unsupported content type:? ''?(resource|audio|image)\b'
          - '\b(response|result|output) (validation|body|format|does not match|is (not|missing|invalid))|\bresponse\b.{0,40}\bmissing (field|required)|\bmissing field\b.{0,80}\b(response|reply)\b|serializ(ation|e) (error|fail)|(unable|failed) to serializ'
          - 'invalid character ''…'' looking for|\bparse error\b.{0,30}json|invalid json-?rpc'
    unless:
      - httpStatus: '\d{3}'
    examples:
      - "MCP error -32602: Output validation error: Invalid structured content for tool search"
      - "1 validation error for CallToolResult\ncontent\n  Field required"

  - name: broken-conversation
    class: Unknown
    reason: The harness built a request that the model's API cannot take, or lost a result.
    match:
      summary:
        - '\btool_(use|result|call)(_id|s)?\b.{0,80}(without|must be|must have|corresponding|not found)|no tool (output|call) found'
        - "tool result (is )?missing|due to (an )?internal error|invalid schema for function|unsupported parameter"
    examples: "[Tool result missing due to internal error]"

  - name: harness-plumbing
    class: Unknown
    reason: The harness's own process, pipe or connection to its tool broke.
    match:
      - code: "EMFILE|ENFILE|EBADF|EPIPE|E2BIG|ENOMEM|SQLITE_MISUSE"
      # A file of the harness's own installation, which the model did not name.
      - message: '^[^\n]{0,40}(ENOENT|EACCES|no such file|not found)[^\n]{0,60}(lib/node_modules|npm[/\\]{1,2}node_modules|site-packages|_npx|\$bunfs|app\.asar|/extensions)[/\\]'
      - summary:
          - '^(mcp (server|client) )?(connection closed|not connected|transport (is )?closed)\W{0,2}$'
          - '\b(permission|approval|hook) (request|callback|check|channel|stream)\b.{0,20}\b(failed|closed)|\bbundled\b'
          - "too many open files|bad file descriptor|maxBuffer|closed file|(Closed|Broken)ResourceError"
          - 'broken pipe|argument list too long|posix_spawn|\b(ripgrep|rg)( binary)? (is |was )?not found|find (the )?ripgrep'
          - '\bspawn(Sync)? \S{1,200} (ENOENT|EACCES|EINVAL)'
    examples:
      - "MCP error -32000: Connection closed"
      - "EMFILE: too many open files, watch"
      - "ENOENT: no such file or directory, open '/usr/lib/node_modules/agent/dist/parser.wasm'"
      - spawn /opt/app/vendor/rg ENOENT
