rules:
  - name: invalid-request
    class: InvalidArguments
    reason: The callee says that the call's arguments are wrong.
    match:
      - httpStatus: "400|413|414|415|416|422"
      - code: "-32602|INVALID_?(ARGUMENTS?|PARAMS|PARAMETERS?|INPUT|TOOL_PARAMS)|OUT_?OF_?RANGE|ERR_INVALID_URL"
    examples:
      - "MCP error -32602: no column of that name"
      - "HTTP 422: Unprocessable Entity"

  - name: no-such-tool
    class: InvalidArguments
    reason: The model named a tool, an action or an option that is not on offer.
    match:
      - type: "(AI_)?(NoSuchTool|ToolNotFound|UnknownTool)(Error|Exception)"
      - code: "UNKNOWN_(TOOL|SERVER)|TOOL_NOT_(FOUND|REGISTERED)"
      - summary:
          - '\b(no such|unknown|unrecognized|unsupported|invalid|unavailable|nonexistent) (\w{1,12} )?(tool|function|action|command|sub-?command|operation|skill|agent|subagent|call)\b'
          - '^(the |requested |mcp )?(tool|function|skill|agent type|action)\b(?! (call|result|execution))( \S{1,80}){0,2} (is |was )?(not (found|available|registered|recognized)|does(n''t| not) exist)'
          - 'is not an? (\w{1,20} )?(tool|action|command)\b|\b(no|a) tool (named|called|with|by)'
          - '\b(available|valid|allowed|supported) (\w{1,20} )?\w{1,20}s( are:?|:)|\b(options|one of):|tried to call unavailable tool|\b(unknown|invalid|unsupported) (model|(mcp )?server|mode|language|timezone|locale|unit|currency)\b'
    examples: ["No such tool available: read_files", "Tool 'serch' not found"]

  - name: schema-violation
    class: InvalidArguments
    reason: The arguments do not fit the tool's schema.
    match:
      - type: '\w{0,30}(Validation|InvalidArguments?|InvalidToolInput|InvalidToolArguments|InvalidParams|InvalidInput|Zod)(Error|Exception)'
      - summary:
          - '\b(invalid|incorrect|wrong|bad|malformed|illegal) (tool |function )?(arguments?|args|param(eter)?s?|inputs?|value|type|enum|option|format|literal)\b'
          - 'validation (errors?|failed)|failed (schema )?validation|(not match|satisf(y|ies)|against) (the )?(\w{1,12} ){0,2}schema'
          - '\b(missing|without)( (a|an|the|value for|\d{1,2}))? (required|mandatory)|missing (field|argument|param|property|key)|field required'
          - '\brequired (\w{1,12} )?(property|param(eter)?|field|argument)|\b(is|are) (a )?required\b(?!.{0,80}\b(but|install))|\b(parameter|argument|field)\b.{0,60}\b(missing|not provided)'
          - '\b(unknown|unexpected|unrecognized|additional|extra) (param(eter)?|argument|field|key|propert(y|ie)|input|variant|option|flag)s?\b'
          - '\bexpected .{1,60}\b(received|got|but (was|found|provided))\b|is not (of type|one of)|input should be'
          - 'invalid literal for|could not convert string to|does not match format|cannot unmarshal \w{1,10} into|is not of type|[\w:] required$|\bmatched \d{1,6} elements|\bmissing ''…''|\bmandatory\b.{0,30}\b(param|arg|field)|^expected an? \w{1,20}, found an? '
    examples:
      - "InputValidationError: Read failed due to the following issue:\nThe required parameter `file_path` is missing"
      - '[{"code":"too_small","path":["query"],"message":"Too short"}]'
      - "1 validation error for searchArguments\nquery\n  Field required"
      - "params must have required property 'path'"

  - name: edit-does-not-apply
    class: InvalidArguments
    reason: The text to replace is absent or ambiguous, or the patch is malformed.
    match:
      summary:
        - '\b(old_?(str(ing)?|text|content)|new_?str(ing)?|search (block|string|text|content|pattern)|(string|text) to (replace|find)|replace_all|SEARCH/REPLACE)\b'
        - '\b(not|n''t|unable to|failed to) (find|locate|match) (the |an? |any )?(exact |expected |specified |matching |sufficiently )?(text|string|lines|context|match|snippet|occurrence|similar)'
        - '\b(text|string|snippet|context|pattern)\b.{0,40}\bnot found in\b|\b(\d{1,6}|multiple|no|several) (exact )?(occurrences|match(es)? (of|for))|not unique|no replacement|^edit .{0,20}occurrence'
        - '\b(invalid|malformed|corrupt|empty) (patch|diff|hunk|context|anchor|edit)|\b(patch|hunk|diff)\b(?! (editor|view)).{0,40}\b(failed|not (apply|match)|rejected)|(failed|unable) to apply (the )?(patch|diff|edit|hunk)'
        - "no changes (to|were|made|detected)|(are|is) (exactly )?(the same|identical)|introduced (new )?syntax error"
        - 'did not appear verbatim|(does|did)(n''t| not) (exactly )?match (anything|any(?! file)|the (file|content|current))|failed to exactly match|\bappears (multiple|\d{1,6}) times|found \d{1,6} (matches|times)|ambiguous (match|edit)|\boverlap|\bduplicate path|\bedits? (failed|could not be applied)|\bno edits?\b(?! history)'
        - '\b(patch|hunk)\b.{0,40}\b(does not contain|is empty|directive|header)|\b(unexpected|unknown|duplicate|missing|no) .{0,50}\b(in (the )?patch|end patch|begin patch|hunk)\b|\bno files were (modified|changed)'
    unless:
      - summary: "failed to read file"
    examples:
      - old_string appears 3 times in the file
      - Hunk 2 does not apply

  - name: out-of-order
    class: InvalidArguments
    reason: The tool must be used after another, which the model skipped.
    match:
      summary:
        - 'not read (yet|this|the file)|not been read|\b(must|need to|have to) (first )?(read|view|open|call|use|run)\b.{0,200}\b(before|first)\b|\bread (it|the file) first'
        - '\bnot in plan mode|repeated (the same|identical)|identical (tool )?call'
        - '\b(same|identical) (input|arguments|action|call)\b|\b(do not|don''t) (use|call|run)\b.{0,120}\binstead|\buse (the )?\S{1,40} (tool|parameter) instead'
    examples: You must read the file before editing it.

  - name: too-large
    class: InvalidArguments
    reason: The model asked for more than the tool gives at once.
    match:
      summary:
        - '\btoo (large|big|long|many|short|small|broad)\b|\b(larger|longer|bigger) than \d|\bexceed(s|ed|ing)\b.{0,40}\b(max(imum)?|limit|allowed|length|size)'
        - '\b(offset|line|range|page|index|start)\w{0,8}\b.{0,60}\b(out of (range|bounds)|beyond|exceeds|past the end|greater than)'
        - '\b(above|over|below|more than|greater than|less than) the (max|min|limit)|\b(arguments|input|call)\b.{0,20}\b(truncated|cut off|incomplete)'
    examples:
      - File content (31204 tokens) exceeds maximum allowed tokens (25000).
      - offset 900 is beyond the end of the file

  - name: unsupported-input
    class: InvalidArguments
    reason: The tool does not handle what the model pointed it at.
    match:
      - summary:
          - '\b(binary|device) (file|content)|unsupported (\w{1,20} )?(file|image|format|media|content|language|protocol|url|scheme|type|extension)|(type|format|extension)\b.{0,30}not supported'
          - '\b(not an?|use an|be an?) absolute|outside (of )?(the )?(\w{1,20} )?(workspace|project|root|working|repo|director)|path traversal'
          - "syntax error (at or near|in (the )?(query|sql))|error in your SQL syntax|near '…': syntax error|strict mode violation|failed to parse url"
          - '\bonly (\S{1,20} ){1,5}(are |is )?(allowed|supported|permitted)|\bnot (in|within|under|inside) (the |any |an? )?(\w{1,12} ){0,2}(workspace|project|root|director(y|ies))|codec can''t decode|not (valid )?utf-?8|\binteractive (command|mode|input)|\bmultiple (commands|statements)'
          - '^(the )?(file|path|url|\S{0,6}<path>|\S{1,80}\.\w{1,5}) is not an? |\bis only (supported|valid|allowed) (for|with|when)|\bonly (supports?|works (on|with)|accepts?)\b|\bcannot (read|edit|open|view) (an? )?(image|pdf|notebook|directory)'
          - '\bescapes (the )?(\w{1,12} )?(directory|root|workspace|repo)'
    examples: ["Cannot read binary file: logo.png", 'syntax error at or near "FORM"']
