# The loosest wording, which is trusted only when nothing more particular matched.
rules:
  - name: broken-constraint
    class: InvalidArguments
    reason: The tool says what an argument must be, or that one is not valid.
    match:
      summary:
        - '\b(must|should) (not )?(be|have|contain|start|end|match|provide|specify|include)\b|\b(cannot|can''t|may not) be (empty|blank|zero|negative|used (with|when|together|in))'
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
      - summary: 'must (be (set|defined|overridden)|return|implement|extend)|be configured|, received: |\b(undefined|NoneType|NaN)\b|^(failed to|could not|unable to) (?!parse|edit|apply)\w{1,20} [^:]{1,40}: \w{1,20} (is|was) empty'
    examples: ["limit must be between 1 and 100", "Invalid date: next tuesday"]

  # The rest go by grammar, for sentences that nobody has listed. A tool that turns a call down states a fact about
  # something that the model can see. A bug tells of a step that failed, or uses a programmer's words.
  - name: does-not-parse
    class: InvalidArguments
    reason: A query, a pattern, a date or a number is malformed, and such text comes from the model.
    match:
      - type: "(NumberFormat|DateTimeParse|Format|PatternSyntax|URISyntax|MalformedURL)Exception"
      - summary:
          - '\b(unmatched|unbalanced|unclosed|unterminated|no closing|missing closing) (\w{1,12} )?(paren|bracket|brace|quot|group|string)|\b(badly|ill)[ -]formed|not in a correct format|invalid (digit|characters? in)\b'
          - '\b(pars(e|er|ing)|syntax|decoded?|malformed|expecting)\b.{0,60}\b(query|sql|expression|pattern|command|diff|patch|range|date|time|url|keyword|operator|filter|formula)\b'
          - '\b(query|[a-z]{1,5}ql|expression|pattern|diff|patch|arguments|date|formula)\b.{0,60}\b(pars(e|ed|ing)|syntax|decoded|malformed|expecting|not properly)\b'
          - '^(parser? error: |jq: error: )?syntax error\b|^\d{1,4}:\d{1,4}: parse error|\byaml: line \d'
    unless:
      - message: '\n {1,8}at [^\n]{1,300}:\d'
      - summary: '\b(output|response|result|reply|config\w{0,8}|metadata|template|undefined|null|nil|None|NaN)\b'
    examples: ["unclosed bracket in a[0", "Could not parse the date: soonish"]
    counterexamples: Could not parse the command output

  - name: state-of-the-world
    class: UnexpectedEnvironment
    reason: It says what state a thing is in, and the thing is one that the model works on.
    match:
      summary:
        # The thing itself is the subject: "page 3 is", but not "page proxy is".
        - '(^|[:;] )(the |this |that |your |an? )?(\w{1,20} ){0,2}(<path>|\w{1,40}\.[a-z]{2,4}|(file|folder|directory|destination|symlink|disk|volume|archive|pdf|image|video|document|branch|head|tag|remote|repo|repository|commit|working tree|pull request|workflow|check|issue|ticket|page|site|tab|element|button|option|dialog|window|container|pod|node|namespace|deployment|cluster|port|database|device|simulator|kernel|program|language server|shell|terminal|job|mailbox|account|balance|card|order|item|product|coupon|reservation|booking|flight|room|slot|customer|user|channel)s?)( (\S{0,40}(\d|…|<path>|[/:#-])\S{0,40}|(in|for|of|on|at)( \S{1,40}){1,3})){0,2} (is|are|was|were|has|have|does)(n''t)? (?!(not )?(an? <|too (l|s|b|m)|\d|only |invalid|empty|blank|required|over |after |before |allowed|supported|accepted|corrupt|inconsistent|out of sync))\w'
        - '\b(is|are|was|went) (offline|unreachable|full|private|read-only|out of date|in use|encrypted|booked|booted|showing)\b|^\w{1,20} (offline|exists)\b|\bconflicts? (with|in)\b|non-fast-forward|\byour own\b'
        - '^(there''s )?nothing (at|to|is|was|has)\b|^no (\w{1,20} ){1,3}(between|yet)\b|^broken (sym)?link|violates foreign key|\banother (process|user|program|worktree)|^you are not an? '
    unless: &not-a-plain-statement
      - message: '\n {1,8}at [^\n]{1,300}:\d'
      - type: '(?!Value|Tool|Mcp|TelemetrySafe|tool_)\w{1,80}(Error|Exception)'
      - summary:
          - '^(failed|unable|could not|couldn''t|error|unexpected|fatal)\b(?!.{0,200}: )|::|\bthis\.\w'
          - '\b(output|response|result|reply|config\w{0,8}|metadata|template|undefined|null(?! byte)|None|NaN|object|class|method|function|property|pointer|thread|future|event|hook|state|context(?! lines)|session|turn|client|agent|std(in|out|err)|a?sync|defined|platform)\b'
    examples: ["The volume is full", "Branch fix/cart has diverged", "No emulator is booted"]
    counterexamples: ["The page pool has shrunk", "Failed to save: file was null"]

  - name: beyond-a-bound
    class: InvalidArguments
    reason: It states a bound with its number, or a duty or a ban that is about an argument.
    match:
      - summary:
          - '\b(at most|at least|(more|less|fewer|higher|lower|longer|shorter) than( the)?|maximum of|minimum of|capped at|limited to|limit is|up to|between \d{1,9} and|exceeds?( the)?|(is|are) over|has only) \d|\b\d{1,9} or (fewer|less|more)\b|\b[01]-(based|indexed)'
          - '\d\)? (is|are) (after|before|past|beyond|outside|above|below|greater|less|larger|smaller)\b|\d.{0,20}, (but )?needs \d'
          - '\bnot both\b|^you forgot\b|^this tool\b.{0,40}\b(only|cannot|does not)\b|\bvalidation for \S{1,60} failed|^the (number|amount|total|sum) of .{1,60} does(n''t| not) match'
      - message: '^[^\n]{0,200}(\b(argument|param(eter)?|flag|option|operator|field|line|offset|range|limit|pattern|regex|glob|wildcard|query|queries|statement|selector|coordinate|url|path|name|title|label|date|filter|edit|patch|diff|anchor|expression|command|recipient|address|step|question)s?\b|["''`]\S{1,60}["''`])'
        summary:
          - '\b((has|have|needs?) to|(cannot|can''t)) (be|have|contain)\b|\b(can|may) only\b|\bonly .{1,60} (may|can) be\b|\b(should|needs|lacks|contains|has no|is missing an?)\b|\bis (expected|blank)\b|\b(was|were) (not )?given'
          - '\b(is|are)(n''t| not) (an? )?(supported|accepted|allowed|permitted|recogni[sz]ed|valid|known)\b|\b(unsupported|illegal|duplicate|unchanged|at once|the same|appears twice|wrong number|rather than)\b'
    unless: *not-a-plain-statement
    examples: ["Up to 3 attachments fit in one mail", "Globs aren't accepted here", "from (9) is after to (2)"]
    counterexamples: ["Streaming is not supported", "Duplicate leaf in the routing tree"]

  - name: tells-how-to-call
    class: InvalidArguments
    reason: The tool goes on to tell the model how to call it instead.
    match:
      summary: '[.;!] (please )?(use|provide|pass|specify|choose|pick|omit|narrow|shorten|split|rephrase|did you mean)\b'
    unless:
      summary: '^(failed|unable|could not|error)\b|\b(API|class|method|function)\b'
    examples: That names three notebooks. Pass one.

  - name: asks-for-another-try
    class: InvalidArguments
    reason: The tool raised Pydantic AI's ModelRetry, which asks the model to correct its call.
    match:
      - type: '(\w{1,20}\.){0,3}ModelRetry'
      - message: '\n\nFix the errors and try again\.$'
    examples:
      - "Which Springfield?\n\nFix the errors and try again."
      - { type: ModelRetry, message: "Which Springfield?" }

  - name: command-output
    class: UnexpectedEnvironment
    reason: A shell tool gave several lines that do not open with an error, which is a failed command's output.
    match:
      tool: "(.{0,80}[_.-])?(bash|sh|shell|terminal|command|cmd|git)([_.-].{0,40})?"
      message: '^(?![^\n]{0,80}(error|exception|fail))[^\n]{1,300}\n{1,2}[^\n]'
    unless:
      message: '\n {0,12}(at \S|File ")|^Traceback'
    examples: { tool: run_command, message: "3 problems\nsrc/a.ts:4:1 unused import" }
