# From here on rules go by wording alone, which a harness also uses to complain of itself.
rules:
  - name: names-own-code
    class: Unknown
    reason: It names a class, a function or a protocol step of the harness, of which the model knows nothing.
    match:
      summary:
        - '[a-z](Transport|Client|Manager|Buffer|Worker|Registry|Handler|Executor|Runner|Factory|Controller|Scheduler)\b|\w\(\)|\bmust be (a function|callable|an instance|a subclass)'
        - '\b(request|notification|event|message|response) handler|\b(delta|chunk|stream(ing)? event|middleware|constructor|json schema|object schema)\b'
        - '\b(assistant|tool|system) message|\btool( call)? (snapshot|result|response|definition|registration)|\bexpected .{0,40}\b(event|response|result)\b'
    unless:
      summary: '\b(InputValidationError|invalid (arguments|parameters|value at)|validation errors? for|required parameter|old_?str(ing)?|patch|hunk|int\(\)|float\(\)|strict mode)'
    examples:
      - StdioClientTransport already started
      - "Expected a delta to be an object but got: 3"
      - onChanged must be a function
    counterexamples: "invalid literal for int() with base 10: 'ten'"
