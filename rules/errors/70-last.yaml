# The loosest wording, which is trusted only when nothing more particular matched.
rules:
  - name: broken-constraint
    class: InvalidArguments
    reason: The tool says what an argument must be, or that one is not valid.
    match:
      summary:
        - '\b(must|should) (not )?(be|have|contain|start|end|match|provide|specify|include)\b|\b(cannot|can''t|may not) be (empty|blank|negative|used)'
        - '\b(at least|exactly|only) one\b|mutually exclusive|\bcannot (specify|use|provide) both|\bno \S{1,30} (was )?(provided|specified|given)'
        - '(^|: )invalid (?!state|response|session|character|byte|utf|memory|handle|config|message|json)\S|\bis (not (a )?valid|invalid)\b'
    unless:
      - summary: 'must be (called|used within|initiali[sz]ed|awaited|set|registered)|\b(undefined|NoneType|NaN)\b'
    examples: ["limit must be between 1 and 100", "Invalid date: next tuesday"]
