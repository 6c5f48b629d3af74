# These errors repeat the model's own text, which can hold any word, so they are known by how they open.
rules:
  - name: edit-text-not-found
    class: InvalidArguments
    reason: The text to replace is not in the file, or is there more than once.
    match:
      summary:
        - '^[^''"`]{0,60}\b(no replacement was performed|(string|text|snippet|content)( to (replace|find))? (was )?not found|no (sufficiently similar|exact) match)'
        - '^[^''"`]{0,60}\b((could not|couldn''t|failed to) find (the )?(exact|expected lines|old_?str|old_?text)|found \d{1,6} (matches|occurrences))'
    examples:
      - "No replacement was performed, old_str `raise TimeoutError(reason)` did not appear verbatim in /app/a.py."
      - 'Edit 2: string not found in file: "if (user is not defined) abort()"'
