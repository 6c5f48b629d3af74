# From here on rules go by wording, and a harness complains of itself in the words that it uses for a bad argument:
# "x is required", "y not found". What tells the two apart is the subject. The model knows only its arguments and
# the world, so an error about anything else is the harness's.
rules:
  - name: harness-machinery
    class: Unknown
    reason: It speaks of a part of the harness, which the model can neither see nor mend.
    match:
      summary:
        # Parts that only a program has.
        - '(\b|[a-z_])(handler|executor|callback|dispatcher|scheduler|registry|transport|middleware|resolver|listener|emitter|spawner|constructor|invocation|manager|adapter|factory|controller|singleton|iterator|logger|loader|accumulator|reducer|broker|watcher|serializer|tokenizer|orchestrator|coordinator|tracker|interceptor|allocator)s?\b'
        - '\b(runtime|implementation|subclass|callable|coroutine|promise|mutex|lifespan|lifecycle|internal(ly)?|invariant|payload|delta|chunk|buffer|handoff|checkpointer|binding|json-?rpc|ipc|stdio|sdk)\b'
        - '\b(nil|tuple|asyncio|goroutine|semaphore|closure|entry ?point|weak ?(map|ref)|substring|return (value|type)|(specified|invalid) cast|downcast|garbage collected|(?<!stale )file handle|sequence element|state of the object)\b|\bthis\.\w|(?<!un)marshal'
        # Names from its source: a class, a call, a type.
        - '[a-z](Client|Worker|Runner|Context|Provider|Service|Config|Store|Event|Message|Protocol|Stream|Backend|Tool|Result|Response|Builder|Signal)\b(?<!_\w{1,10}|\b(pre|eventual|re)\w{4,6}|(up|down)stream)'
        - '\w\(\)|<class |\b(be|not|expected|or) (a function|an? (\S{1,40} )?instance)|\binstances? of\b|\bGo (struct|value)|\bobject expected|\bnon-(string|object|array)\b'
        # Steps of its life and of its protocols.
        - 'initiali[sz]|seriali[sz]|\bdispos(ed|able)|\breconnect|\btransition(?! [''"])|\bdied\b|(?<!(page|target|tab) )\bcrashed|\bunhandled\b|\bunreachable (state|branch)'
        - '\b(tool_?|function_?)?call[_ ]?id\b|\b(assistant|tool|system|last) message|\btool( call)? (is missing an? (name|id)|snapshot|result|response|output|definition|registration|module|schema|contract|type)|\b(json|object|input|zod) ?schema\b|^schema\b(?! validation)|\b(text|reasoning|tool|content) (part|block)s?\b'
        - '(must|should) be (called|awaited|registered|used (with|in)(in|side))|\balready (been )?(registered|consumed|connected|called|resolved|settled)|this is a bug|\bbug:|\bfatal error:|please (report|file an? (bug|issue))'
    unless: &models-own
      - summary:
          - '^invalid parameters|^InputValidationError|\b(invalid (arguments|value at)|validation errors? for|(required|unexpected|missing) (parameter|property))|(Params|Args|Input|Request)\.\w{1,40} of type'
          - '\b(old_?(str|string|text)|patch|hunk|anchor|snippet|strict mode|package manager|API key|credentials)\b|\b(int|float)\(\)|invalid context'
          - '\b(available|valid|allowed) (tools|agents|skills|options|values|types)\b|\b(no such|unknown) (tool|skill)\b|execution context was destroyed'
          - '\bin (an? )?(draft|open|closed|pending|running|stopped|terminal) state|\byaml: line \d|^reference not found'
    examples:
      - No handler registered for this request
      - StdioClientTransport already started
      - onChanged must be a function
      - "json: cannot unmarshal string into Go struct field Issue.number of type int"
    counterexamples:
      - "invalid literal for int() with base 10: 'ten'"
      - "json: cannot unmarshal string into Go struct field ViewParams.offset of type int"

  - name: harness-state
    class: Unknown
    reason: Something that the harness keeps for itself is absent or wrong. Had the model named it, the error would give the name.
    match:
      summary:
        - '\b(context|state|client|provider|store|storage|backend|bridge|session|conversation|turn|config(uration)?|instance|reference|connection|service|engine|worker|pool|parser|metadata|dependency|module)( (is|was|has))? (not (been |yet )?(found|set|available|provided|registered|configured|bound|attached|ready|started|loaded|created)|missing|required|invalid|unavailable|lost|dropped|empty)\b'
        - '\b(no|missing|without( an?)?|requires an?) (\w{1,12} ){0,2}(context|state|client|provider|store|backend|conversation|turn|config(uration)?(?! file)|instance|session[ _]id|request)\b(?! (lines|found))'
        - '\b(find|resolve|determine|get|obtain|acquire) (the |an? )?(current \w{1,12}|(\w{1,12} )?(context|state|client|provider|config(uration)?(?! file)|instance|metadata)\b)'
        - '(base_?url|endpoint|client_?id|working_?dir(ectory)?|data_?dir|\bcwd|session id)( (is|was))? (required|missing|not (set|provided|configured))'
        - '\b(invalid|unexpected|inconsistent|corrupt(ed)?|bad|unknown) (\w{1,12} )?(state|config(uration)?(?! file))\b(?!.{0,60}\b(must|one of))'
        - '\b(in|from|for) (the |this )?(?!browser|page)(\w{1,12} ){0,2}(state|context|response|result|map|cache|config)\b(?! (file|lines))'
        - '\b(channel|receiver|sender|stream|stdout|stderr|output|pipe|worker|pool|handle|cursor|database)\b.{0,16}\b(closed|dropped|terminated|not captured|locked to)'
        - '\bsession_?id\b.{0,30}\bmessage_?id\b|\bmessage id\b|\bprotocol (error.{0,60}invalid param|version)|no schema with key|can''t resolve reference'
    unless: *models-own
    examples:
      - Browser context not found
      - The store is required
      - No conversation for this turn
    counterexamples: ["Session 41 not found", "state must be one of open, closed"]

  - name: own-database
    class: Unknown
    reason: The database refused a statement of a tool that takes no SQL, so the statement was the tool's own.
    match:
      summary: '\bno such (table|column)|\b(relation|column) \S{1,80} does not exist|\bNOT NULL constraint|not-null constraint|disk image is malformed'
    unless:
      tool: ".{0,200}(sql|query|db|database|postgres|pg|supabase|table|schema|migrat|exec|run|bash|shell|python).{0,200}"
    examples: { tool: remember, message: "no such column: notes.vector" }
    counterexamples: { tool: read_query, message: "no such column: totl" }

  - name: code-met-a-surprise
    class: Unknown
    reason: Code got a value from other code that it did not expect. A model's arguments are JSON, and hold no such values.
    match:
      - type: "(Runtime|IllegalState|InvalidOperation|UnsupportedOperation|Programming|Interface)(Error|Exception)"
        summary: '^(?!.{0,400}\b(not (found|installed)|does not exist|cancell?ed)\b)'
      - code: "-32600|-32700"
      - summary:
          - '\b(received|got|was|is|type:?) (undefined|null|nil|None)\b(?! or)|invalid type: null|^the ''…'' argument must|^the argument ''…''.{0,80}received'
          - '\bexpected\b.{0,40}\b(event|response|result|message|output)\b|\b(unexpected|unknown|unsupported) (\w{1,12} )?(event|message|response|result|part|block|item|role|reason|variant kind)\b'
          - '\b(convert|process|format|handle|validate) (the )?(result|output|response)|\bhook call|single-input tool|bindings supplied'
    unless:
      - summary: '\b(invalid (arguments|parameters|value at)|validation errors? for|required (parameter|property))\b|expected \w{1,10}, received undefined'
    examples:
      - "invalid type: null, expected a string at line 1 column 40"
      - Expected a text response, got an image
