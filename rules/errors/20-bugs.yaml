# What no rule explains is Unknown anyway. These rules keep a bug from being explained by a word that it happens to hold.
rules:
  - name: arguments-unreadable
    class: InvalidArguments
    reason: What did not parse or bind is the model's call. It comes first because such an error is otherwise a bug.
    match:
      summary:
        - "(pars(e|ing)|decod(e|ing)|deserializ(e|ing)) (the )?((tool|function)( call)? |json ){1,2}(arguments|args|input|parameters)"
        - '(pars(e|ing)|decod(e|ing)|deserializ(e|ing)) (the )?(arguments|args|parameters)\b'
        - "(invalid|malformed) json (input|(in |for )?(the )?(tool )?(call )?(arguments?|args|parameters))"
        - '\b(arguments|args|tool input)\b.{0,60}(not (a )?valid json|could not be parsed)'
        - "^invalid (input|arguments) for tool|^input validation error"
        - "tool input (was not fully|did not match)|action input is not a valid|unmarshal(l?ing)? (the )?(tool )?(arguments|args|input|param)"
        - '\b(forward|_a?run)\(\) (got an unexpected keyword|missing \d{1,2} required)'
    examples:
      - "failed to parse function arguments: missing field `command` at line 1 column 2"
      - "Invalid input for tool search: JSON parsing failed: Unexpected end of JSON input"

  - name: bad-pattern
    class: InvalidArguments
    reason: The model's regular expression, glob or selector does not parse.
    match:
      summary:
        - '\b(invalid|bad|malformed) (regular expression|regexp?|glob|search pattern|pattern|(css )?selector|xpath|jq|jsonpath)'
        - '\b(regexp?|glob) (parse|syntax|compile|compilation) error|error parsing (regexp?|glob)'
        - '\b(not a valid|while parsing( css)?) (selector|regex|regular expression|xpath)'
        - "nothing to repeat|unterminated (subpattern|character (set|class))|unrecognized file type"
    examples:
      - "SyntaxError: Invalid regular expression: /(a/: Unterminated group"
      - "rg: regex parse error:\n    (?:foo(\nerror: unclosed group"

  - name: runtime-fault
    class: Unknown
    reason: The language's runtime raised it, so the tool's own code is at fault.
    match:
      - type:
          - "(Type|Reference|Range|Attribute|Key|Index|Name|UnboundLocal|ZeroDivision|Recursion|Assertion|NotImplemented)Error"
          - "(Import|ModuleNotFound|Memory|Overflow|NoMethod|UnicodeEncode|JSONDecode|StackOverflow|OutOfMemory|NoClassDefFound|NoSuchMethod)Error"
          - '(NullPointer|NullReference|ClassCast|InvalidCast|\w{0,6}IndexOutOf\w{5,6}|ConcurrentModification|ObjectDisposed|ClassNotFound|KeyNotFound)Exception'
      - summary:
          - "cannot (read|set|destructure) propert|cannot convert undefined or null|before initialization"
          - '\bis not (a function|a constructor|(async )?iterable)\b|(undefined|null) is not an object|[\w''] is not defined$'
          - "object (has no attribute|is not (subscriptable|callable))|unsupported operand type|(list|tuple|string) index out of range"
          - '\(\) (got (an unexpected keyword|multiple values for)|missing \d{1,2} required|takes \d{1,2} positional)'
          - 'undefined method|nil pointer dereference|^panic\b|panicked at|runtime error: |called ''…'' on an? |object reference not set'
          - "maximum (call stack|recursion depth)|heap out of memory|invalid (string|array) length|segmentation fault"
          - 'argument must be of type|must be of type \w{1,20}\. Received|circular structure|not JSON serializable|serialize a BigInt'
          - "assertion failed|invariant (violation|failed)|unreachable code|should (never|not) happen"
          - "cannot find (module|package)|no module named|dynamic require of"
          - "event loop is (closed|already running)|running event loop|never awaited|cancel scope|different (event )?loop"
          - 'can''t be used in ''…'' expression|expected str instance|can only concatenate|unhashable type|values to unpack|not supported between instances|indices must be|\bNoneType\b|\bcoroutine\b|\b(str|dict|list|tuple|bytes)\b.{0,20}\bobject\b|expected str, bytes|bytes-like object|codec can''t encode|referenced before assignment|cannot access local variable|changed size during'
          - "cannot import name|has no attribute|is not a? ?(subscriptable|callable)|unhandled errors in a TaskGroup|cannot (pickle|unpack)|can't compare offset|threads can only|created in a thread"
          - "assignment to constant|illegal invocation|cannot use '…' operator|only a getter|could not be cloned|invalid time value|cannot access '…' before|body (is unusable|has already been)|controller is already closed|write after end|headers after they are sent|illegal (constructor|state)"
          - 'interface conversion|nil map|concurrent map|closed channel|index out of bounds|byte index \S{1,12} is|char boundary|attempt to \w{1,10} with overflow|already (mutably )?borrowed|poison(ed|error)|cannot invoke ''…''|cannot be cast to'
          - "^'…'$|NODE_MODULE_VERSION|bindings file|undefined symbol|dll load failed|not (yet )?implemented"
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
      - message: '^[^a-z]{0,40}(MCP error|"(code|expected)")[\s\S]{0,400}"path": ?\[\s{0,20}"(structuredContent|result|tools|content",\s{0,20}\d)'
      - summary:
          - 'output (validation|schema)|structured ?content|validation errors? for \w{0,40}(Result|Response|Output|Content|Message)\b'
          - '\b(invalid|malformed|unexpected) (tools/call |tool )?(result|response format|output)\b'
          - '(pars(e|ing)|decod(e|ing)|(de)?serializ(e|ing)|(un)?marshal) (the )?(\w{1,12} ){0,2}(response|result|output)\b'
          - "unexpected end of JSON|in JSON at position|unexpected token.{0,80}is not valid JSON|expecting value: line"
          - '\b(tool|handler|executor|function|callback|server)\b.{0,60}\b(must|should|did not|didn''t) return|\breturned (an? )?(invalid|unexpected|malformed|no |none|null|undefined|non-|empty)'
          - '\b(invalid|malformed|unexpected|unparse?able) \w{1,20} (output|result|response)\b|\bunexpected (response|result|content|message|event) (type|shape|format|structure)|unsupported content type:? ''?(resource|audio|image)\b'
          - '\b(response|result|output) (validation|body|format|does not match|is (not|missing|invalid))|\bresponse\b.{0,40}\bmissing (field|required)|serializ(ation|e) (error|fail)|(unable|failed) to serializ'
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

  - name: harness-internals
    class: Unknown
    reason: It speaks of the harness's own machinery, which the model can neither see nor mend.
    match:
      summary:
        - '\b(tool_?)?call[_ ]?id\b|\bmessage id\b|\b(state|status) transition|''…'' transition|\binvocation\b.{0,20}\b(missing|not|null)|\b(incompatible|unsupported|unexpected) payload'
        - '\b(invalid|unexpected|inconsistent|corrupt(ed)?|bad|unknown) (internal |\w{1,12} )?state\b|\binvariant\b|this is a bug|please (report|file an? (bug|issue))'
        - '\b(handler|executor|callback|dispatcher|registry|runtime|bridge|manager|adapter|transport|instance|dependency|lifespan|\w{0,20}context|\w{1,20}(Service|Provider|Client))\b.{0,30}\b(not (been )?(found|set|available|provided|registered|configured|bound|attached|ready|started)|is (missing|required|unavailable|null|undefined)|missing$)'
        - '\b(no|missing) (\w{1,12} ){0,2}(handler|executor|callback|dispatcher|context|runtime|implementation)\b'
        - 'not (been )?initiali[sz]ed|uninitiali[sz]ed|before initiali[sz]ation|must be (called|awaited|used (with)?in)|already (been )?(initiali[sz]ed|registered|disposed|consumed|connected)|\bdisposed\b'
        - '\b(channel|receiver|sender|stdin|stdout|pipe|worker|pool|handle|cursor|database)\b.{0,12}\b(closed|dropped|died|terminated|not captured)|died unexpectedly|\bcrashed\b'
        - '(tool|input|json) ?schema\b.{0,30}\b(invalid|missing|not (found|valid|supported))|no schema with key|can''t resolve reference|unknown format ''…'' ignored'
    unless:
      - httpStatus: '\d{3}'
      - summary: '\b(lines?|patch|hunk|snippet)\b|invalid context|execution context was destroyed|context (deadline|cancell?ed)|(page|target|tab) crashed|stdin is closed|\b(API key|credentials)\b'
    examples:
      - No handler registered for this request
      - Invalid state transition from running to queued
      - Browser context not found
    counterexamples: "Invalid Context 12: function total("

  - name: programmer-to-programmer
    class: Unknown
    reason: It is worded like a complaint about arguments, and is about the code's own values, types or settings.
    match:
      - type: "(IllegalState|InvalidOperation|UnsupportedOperation|Programming|Interface)(Error|Exception)"
      - summary:
          - '<class ''…''>|\b(received|got|was|type:?) (undefined|null|nil|None)\b.{0,3}(, expected|$)|invalid type: null|^the ''…'' argument|^the argument ''…''.{0,80}received'
          - 'should be used (inside|within)|context manager|\bhook call|single-input tool|sync invocation|bindings supplied|SQLITE_MISUSE'
          - '\b(invalid|missing|bad) (\w{1,12} )?config(uration)?\b(?! file)|\bno valid session id|\bmissing session id|protocol error.{0,60}invalid param'
          - '\b(convert|process|format|handle|validate) (the )?tool (result|output|response)'
          - 'cannot unmarshal \w{1,10} into Go (struct field (?!\w{0,40}(Params|Args|Input|Request))|value)'
      # A file of the harness's own installation, which the model did not name.
      - message: '^[^\n]{0,40}ENOENT[^\n]{0,60}(lib/node_modules|npm[/\\]{1,2}node_modules|_npx|\$bunfs|app\.asar|/extensions)[/\\]'
    unless:
      - httpStatus: '40[1-9]|4[1-9]\d|5\d\d'
      - summary: '\b(arguments for tool|input validation|invalid value at|required (parameter|property))\b|timed out'
    examples:
      - "invalid type: null, expected a string at line 1 column 40"
      - "json: cannot unmarshal string into Go struct field Issue.number of type int"
      - "ENOENT: no such file or directory, open '/usr/lib/node_modules/agent/dist/parser.wasm'"
    counterexamples: "json: cannot unmarshal string into Go struct field ViewParams.offset of type int"

  - name: harness-plumbing
    class: Unknown
    reason: The harness's own process, pipe or connection to its tool broke.
    match:
      - code: "EMFILE|ENFILE|EBADF|EPIPE|E2BIG|ENOMEM"
      - summary:
          - '^(mcp (server|client) )?(connection closed|not connected|transport (is )?closed)\W{0,2}$'
          - "too many open files|bad file descriptor|maxBuffer|closed file|(Closed|Broken)ResourceError"
          - 'broken pipe|argument list too long|posix_spawnp? failed|\b(ripgrep|rg)( binary)? (is |was )?not found'
          - '\bspawn(Sync)? \S{1,200} (ENOENT|EACCES|EINVAL)'
    examples:
      - "MCP error -32000: Connection closed"
      - "EMFILE: too many open files, watch"
      - spawn /opt/app/vendor/rg ENOENT
