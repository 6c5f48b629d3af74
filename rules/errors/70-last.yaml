# The loosest wording, which is trusted only when nothing more particular matched.
rules:
  - name: broken-constraint
    class: InvalidArguments
    reason: The tool says what an argument must be, or that one is not valid.
    match:
      summary:
        - '\b(must|should) (not )?(be|have|contain|start|end|match|provide|specify|include)\b|\b(cannot|can''t|may not) be (empty|blank|negative|used (with|when|together|in))'
        - '^(the )?(\S{1,40} ){1,3}must (not )?\w|^(\w{1,20} ){0,2}''…'' (must|cannot|should) '
        - '\b(at least|exactly|only) one\b|mutually exclusive|\bcannot (specify|use|provide) both|\bno \S{1,30} (was )?(provided|specified|given)'
        - '\bcannot be (greater|less|larger|smaller|before|after|combined|in the)|\b(is|are|was) empty$|^empty \w|\bwith no content|\bdoes not add up|^(please )?(provide|specify) |^missing \S{1,30}$|\bcan only (be|contain|mark|set|use)'
        - '(^|: )invalid (?!data|state|response|session|character|byte|utf|memory|handle|message|json|time value)\S{1,30}( \S{1,30}){0,2}(:| -| ''…''| <path>| \d| provided| given| specified|\. (expected|must|use|valid))'
        - '\binvalid (\S{1,20} )?(path|url|uri|date|id|index|range|query|name|line|page|offset|limit|number|email|coordinates?|key|expression|status|args|syntax)\b'
        - '\bis (not (a )?valid|invalid)\b|^either \S{1,30} or|\bis (ambiguous|duplicated)|\bcannot .{1,40} itself|\bdivi(de|sion) by zero'
        - '\b(requires?|expects|needs|takes) (both|either|(\S{1,30} ){0,3}(param|arg|value|input|path|string|number|list|array|name|id\b|''…''))|\b(requires|needs) (an? \w{1,20}|\w{1,20}_\w{1,20})\W?$'
        - '\bboth .{1,80} and .{0,80}\b(not|cannot)\b|\b(cannot|can''t) be \w{1,20} together|^(unknown|unsupported|unrecognized) (\w{1,20} ){0,2}\w{1,20}:? ["'']'
    unless:
      # A tool that turns a call down on purpose shows no stack.
      - message: '\n {1,8}at [^\n]{1,300}:\d'
      - summary: 'must (be (set|defined|overridden)|return|implement|extend)|be configured|, received: |\b(undefined|NoneType|NaN)\b'
    examples: ["limit must be between 1 and 100", "Invalid date: next tuesday"]

  - name: tells-how-to-call
    class: InvalidArguments
    reason: The tool goes on to tell the model how to call it instead.
    match:
      summary: '[.;!] (please )?(use|provide|pass|specify|choose|pick|omit|narrow|shorten|split|rephrase|did you mean)\b'
    unless:
      summary: '^(failed|unable|could not|error)\b'
    examples: That names three notebooks. Pass one.

  - name: command-output
    class: UnexpectedEnvironment
    reason: A shell tool gave several lines that do not open with an error, which is a failed command's output.
    match:
      tool: "(.{0,80}[_.-])?(bash|sh|shell|terminal|command|cmd|git)([_.-].{0,40})?"
      message: '^(?![^\n]{0,80}(error|exception|fail))[^\n]{1,300}\n{1,2}[^\n]'
    unless:
      message: '\n {0,12}(at \S|File ")|^Traceback'
    examples: { tool: run_command, message: "3 problems\nsrc/a.ts:4:1 unused import" }
