rules:
  - name: not-installed
    class: UnexpectedEnvironment
    reason: A program that the tool relies on is not on this machine, or not turned on.
    match:
      summary: '\bnot installed|\b(please|must|need to|to be) install|[.;] (please )?(install|update|upgrade|enable|start|open|launch|log ?in) |\bnot configured\. |\bplease log ?in|\bnot be (downloaded|installed)|\bis required\b.{0,80}\bnot (found|installed)|\bin (your |the )?\$?PATH$'
    examples: ffmpeg is missing. Install it to record video.

  - name: wrong-moment
    class: UnexpectedEnvironment
    reason: Something that the model opens, starts or selects is not in the state that the call needs.
    match:
      summary:
        - '\bno (\w{1,12} ){0,2}(page|tab|dialog|window|frame|element|file|folder|project|workspace|document|editor|notebook|terminal|shell|process|job|task|goal|recording|device|app|repository|branch|change)(e?s)?\b.{0,20}\b(open(ed)?|selected|visible|active|running|loaded|available|connected|in progress)'
        - '\bno (\w{1,12} ){1,2}(is|are) (currently )?(open|selected|loaded|running)'
        - '\bno (active|open|current|running|selected|connected|pending|previous) (\w{1,12} )?(command|page|tab|dialog|window|file|project|workspace|document|editor|notebook|terminal|shell|process|job|task|goal|recording|device|app)'
        - '\b(page|tab|dialog|window|browser|file|project|document|terminal|shell|process|job|task|goal|recording|tracing|device|app)\b.{0,40}\b(is|was|has|are) (not|already) (been )?(open|started|active|loaded|running|stopped|finished)'
        - '^(cannot|can''t) \w{1,20} .{0,80}\b(while|because|until)\b|^there (is|are) no (?!tool)'
        - '\bnot (available|ready|finished|complete) yet|\bis stale\b|\bis blocked by|\bcannot be \w{1,20}ed (from|while|after|once|because)'
    examples: ["No tab is selected", "Cannot rename the branch while a rebase is under way"]

  - name: changed-meanwhile
    class: UnexpectedEnvironment
    reason: The thing is no longer as the model last saw it.
    match:
      summary:
        - '\b(modified|changed|updated|deleted) (since|externally|on disk|before|after|outside|while|by (another|the user))|unexpectedly (modified|changed)'
        - '\balready (exists?|running|in use|closed|merged|completed|exited|been (taken|merged|closed))|merge conflict|no longer (exists|available|running|valid|attached)'
        - '\bstale (element|ref)|not attached|detached from|\bnot (visible|clickable|interactable|enabled|editable)\b|intercepts pointer|click intercepted'
        - '\b(page|browser|tab|target|window)\b.{0,30}\b(has been|was|is) closed|execution context was destroyed|no open (pages?|tabs?)'
        - '\bnothing to (commit|undo|merge|push)|uncommitted changes|\b(is|are) (locked|busy|archived|closed|suspended|deactivated|still running)\b|\b(has|have) (expired|exited|been (deleted|removed|archived))|duplicate (key|entry)|unique constraint|(page|target|tab) crashed|page may have changed|stdin is closed|\balready (\w{1,12}ed|in|has|a member)\b'
    examples:
      - File has been modified since read, either by the user or by a linter.
      - "Target page, context or browser has been closed"

  - name: not-enough
    class: UnexpectedEnvironment
    reason: The call was well formed, and the world cannot meet it.
    match:
      summary:
        - '\b(not enough|insufficient) (?!arg|param|values)\w|\b(is|are) not enough|\b(out of stock|sold out|fully booked)|\bnot available (on|for|at|in) (?!this (context|environment|runtime))'
        - '\bnon-\w{1,20} \w{1,20} cannot be|\bcannot be (cancell?ed|modified|returned|exchanged|refunded|merged|deleted|changed)|\bnot (eligible|mergeable)'
        - '\bno (\w{1,20} ){0,2}(server|results?|device|browser|kernel|transcripts?|data|editor) (is |are )?available|\b(is|are) (disabled|private) (for|on)\b|\brequires \S{1,30}( \S{1,30}){0,3} browser'
        - '\b(thread|agent|session|task|job|storage|process|tab|depth)s? limit (was )?(reached|exceeded)|\b(limit|maximum)\b.{0,40}\b(concurrent|parallel|open|active)\b'
    examples: ["Only 2 left: not enough stock", "A shipped order cannot be cancelled"]

  - name: not-there
    class: UnexpectedEnvironment
    reason: What the call names does not exist.
    match:
      - type: '\w{0,30}(NotFound|NoSuch\w{1,20}|DoesNotExist)(Error|Exception)'
      - summary:
          - '(\b|_)not[ _]found\b|\b(does|do|did)(n''t| not) exist|\bno such \w|\bnot (a git repo|running)|did not match any file'
          - '\b(could ?n.t|could not|cannot|can''t|unable to|failed to) (find|locate|resolve\b.{0,60}(''…''|<path>|\d))|(could not|cannot) be (found|resolved)|\bno \w{1,20} (match(es|ing)|named|called|with (id|name))\b'
          - '\bno (\S{1,40} ){1,4}(found|exists?)\b|\bunknown (revision|branch|process|session|task|job|channel|user|table|column)'
    unless:
      - summary: '^invalid |(^|: )method\b'
      - code: "-32601"
      - summary: '\b(undefined|null|None|NaN)\b|\b(tool|function) (call|result|output)'
    examples: ["Issue 12 was not found", { tool: query, message: 'relation "orders" does not exist' }]
    counterexamples: "MCP error -32601: Method not found"
