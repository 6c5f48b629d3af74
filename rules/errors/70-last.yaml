# The loosest wording, which is trusted only when nothing more particular matched.
rules:
  - name: broken-constraint
    class: InvalidArguments
    reason: The tool says what an argument must be, or that one is not valid.
    match:
      summary:
        - '\b(must|should) (not )?(be|have|contain|start|end|match|provide|specify|include)\b|\b(cannot|can''t|may not) be (empty|blank|negative|used)'
        - '\b(at least|exactly|only) one\b|mutually exclusive|\bcannot (specify|use|provide) both|\bno \S{1,30} (was )?(provided|specified|given)'
        - '\bcannot be (greater|less|larger|smaller|before|after|combined|in the)|\b(is|are|was) empty$|^empty \w|\bwith no content|\bdoes not add up|^(please )?(provide|specify) |^missing \S{1,30}$|\bcan only (be|contain|mark|set|use)'
        - '(^|: )invalid (?!data|state|response|session|character|byte|utf|memory|handle|message|json|time value)\S{1,30}( \S{1,30}){0,2}(:| -| ''…''| <path>| \d| provided| given| specified|\. (expected|must|use|valid))'
        - '\binvalid (\S{1,20} )?(path|url|uri|date|id|index|range|query|name|line|page|offset|limit|number|email|coordinates?|key|expression|status|args|syntax)\b'
        - '\bis (not (a )?valid|invalid)\b|^either \S{1,30} or|\brequires (both|either|an? \S{1,30} (param|arg))'
    unless:
      - code: "-32600|-32700"
      - type: RuntimeError
      # A tool that turns a call down on purpose shows no stack.
      - message: '\n {1,8}at [^\n]{1,300}:\d'
      - summary: 'must be (called|used within|initiali[sz]ed|awaited|set|registered)|\b(undefined|NoneType|NaN)\b'
    examples: ["limit must be between 1 and 100", "Invalid date: next tuesday"]

  - name: command-output
    class: UnexpectedEnvironment
    reason: Some harnesses give a failed command's output with no status. It reads like a program's, and has no stack.
    match:
      - summary: '^(fatal|usage|\S{0,40}sh|\(eval\)|git|ls|cat|cp|mv|rm|mkdir|sed|grep|find|curl|make|go|docker|npm|pip|cargo)(:\d{1,5})?: |^command failed: |\bexit(ed with)? (status|code):? [1-9]\d{0,2}$'
        tool: &shell "(.{0,80}[_.-])?(bash|sh|shell|terminal|command|cmd|git)([_.-].{0,40})?"
      - message: '^(?![^\n]{0,80}(error|exception|fail))[^\n]{1,300}\n{1,2}[^\n]'
        tool: *shell
    unless:
      message: '\n {0,12}(at \S|File ")|^Traceback'
    examples:
      - { tool: bash, message: "fatal: refusing to merge unrelated histories" }
      - { tool: run_command, message: "3 problems\nsrc/a.ts:4:1 unused import" }
    counterexamples: { tool: bash, message: "lost the terminal\n    at run (/app/shell.js:4:2)" }
