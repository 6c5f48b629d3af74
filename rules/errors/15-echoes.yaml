# These errors repeat the model's own text, which can hold any word, so they are known by how they open.
rules:
  - name: edit-text-not-found
    class: InvalidArguments
    reason: The text to replace is not in the file, or is there more than once.
    match:
      summary:
        - '^[^''"`]{0,60}\b(no replacement was performed|(string|snippet|content|text(?! not found on))( to (replace|find))? (was )?not found|no (sufficiently similar|exact) match)'
        - '^[^''"`]{0,60}\b((could not|couldn''t|failed to) find (the )?(exact|expected lines|old_?str|old_?text)|found \d{1,6} (matches|occurrences))'
    examples:
      - "No replacement was performed, old_str `raise TimeoutError(reason)` did not appear verbatim in /app/a.py."
      - 'Edit 2: string not found in file: "if (user is not defined) abort()"'

  - name: arguments-unreadable
    class: InvalidArguments
    reason: What did not parse or bind is the model's call.
    match:
      summary:
        - "(pars(e|ing)|decod(e|ing)|deserializ(e|ing)) (the )?((tool|function)( call)? |json ){1,2}(arguments|args|input|parameters)"
        - '(pars(e|ing)|decod(e|ing)|deserializ(e|ing)) (the )?(\S{1,40} )?(arguments|args|parameters)\b'
        - "(invalid|malformed) json (input|(in |for )?(the )?(tool )?(call )?(arguments?|args|parameters))"
        - '\b(arguments|args|tool input)\b.{0,60}(not (a )?valid json|could not be parsed)'
        - "^invalid (input|arguments|parameters) for tool|^input validation error"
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
