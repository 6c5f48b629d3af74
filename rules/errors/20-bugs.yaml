# What no rule explains is Unknown anyway. These rules keep a bug from being explained by a word that it happens to hold.
rules:
  - name: arguments-not-json
    class: InvalidArguments
    reason: The text that did not parse is the model's. It comes first because a parser's error is otherwise a bug.
    match:
      summary:
        - "(pars(e|ing)|decod(e|ing)|deserializ(e|ing)) (the )?((tool|function)( call)? |json ){1,2}(arguments|args|input|parameters)"
        - '(pars(e|ing)|decod(e|ing)|deserializ(e|ing)) (the )?(arguments|args|parameters)\b'
        - "(invalid|malformed) json (input|(in |for )?(the )?(tool )?(call )?(arguments|args|parameters))"
        - '\b(arguments|args|tool input)\b.{0,60}(not (a )?valid json|could not be parsed)'
        - "^invalid (input|arguments) for tool"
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
      summary:
        - 'output (validation|schema)|structured ?content|validation errors? for \w{0,40}(Result|Response|Output|Content|Message)\b'
        - '\b(invalid|malformed|unexpected) (tools/call |tool )?(result|response format|output)\b'
        - '(pars(e|ing)|decod(e|ing)|(de)?serializ(e|ing)|(un)?marshal) (the )?(\w{1,12} ){0,2}(response|result|output)\b'
        - "unexpected end of JSON|in JSON at position|unexpected token.{0,80}is not valid JSON|expecting value: line"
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
        - '\btool_(use|result|call)(_id|s)?\b.{0,80}(without|must be|must have|corresponding|not found)|no tool output found'
        - "tool result (is )?missing|due to (an )?internal error|invalid schema for function|unsupported parameter"
    examples: "[Tool result missing due to internal error]"

  - name: harness-plumbing
    class: Unknown
    reason: The harness's own process, pipe or connection to its tool broke.
    match:
      - code: "EMFILE|ENFILE|EBADF|EPIPE|E2BIG|ENOMEM"
      - summary:
          - '^(mcp (server|client) )?(connection closed|not connected|transport (is )?closed)\W{0,2}$'
          - "too many open files|bad file descriptor|maxBuffer|closed file|(Closed|Broken)ResourceError"
          - "(client|server|session|transport|manager|context|browser|shell) (is |was |has )?not (been )?initiali[sz]ed"
          - '\bspawn(Sync)? \S{1,200} (ENOENT|EACCES|EINVAL)'
    examples:
      - "MCP error -32000: Connection closed"
      - "EMFILE: too many open files, watch"
      - spawn /opt/app/vendor/rg ENOENT
