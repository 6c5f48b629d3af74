# A command's output is the user's and can quote any error, so these come before every rule that reads words.
rules:
  - name: command-timed-out
    class: Timeout
    reason: The harness ended the command at its time limit, and said so before or after the output.
    match:
      - message: '\n\[?(the )?command (timed out|has no new output) after \d[^\n]{0,600}$'
      - exitCode: ".{1,11}"
        summary: "^(the )?(command|process|execution) (timed out|was (killed|terminated) (after|due to|because).{0,40}time)"
      - exitCode: "124|137|143|-1"
        message: '(^|\n)\W{0,3}(the )?command timed out after'
    examples:
      - "TypeError: x is not a function\n[The command timed out after 30 seconds.]"
      - "Exit code 143\nCommand timed out after 2m 0s"
      - "Exit code: 124\nWall time: 10 seconds\nOutput:\ncompiling\ncommand timed out after 10012 milliseconds"
    counterexamples: "Exit code 1\nTest timed out after 5000 ms"

  - name: command-interrupted
    class: UserAborted
    reason: The user or the sandbox stopped the command, and the harness said so before or after the output.
    match:
      - message: '\n\[?(the )?command (was )?(aborted|cancell?ed|interrupted)( by (the )?user)?\W{0,3}$'
      - exitCode: ".{1,11}"
        summary: '^\W{0,3}((request|command|process) (was )?)?(interrupted|aborted|cancell?ed) by (the )?user'
    examples: "Exit code 137\n[Request interrupted by user for tool use]"

  - name: command-exit
    class: UnexpectedEnvironment
    reason: The tool ran the command and reported its status, so the tool worked, whatever the output holds.
    match:
      exitCode: ".{1,11}"
    examples:
      - "Exit code 1\nTypeError: Cannot read properties of undefined (reading 'id')"
      - Command failed with exit code 2
      - "Command '['make', 'all']' returned non-zero exit status 2."
      - '{"output":"1 failing","metadata":{"exit_code":1}}'
      - "2 tests failed\n[The command completed with exit code 1.]"

  - name: submitted-code
    class: UnexpectedEnvironment
    reason: The exception was raised in code that the model sent to be run, which is a failed command by another name.
    match:
      - message: 'File "<(stdin|string|ipython-input[\w-]{0,30}|code|exec)>", line \d{1,6}, in <(module|cell)|\bCell In ?\[\d{1,6}\], line'
      # Codex's code mode
      - message: '\n {1,8}at [^\n]{0,80}\bexec_main\.mjs:\d'
      - summary: '^(code execution failed at line|evaluation failed:|((page|frame|locator)\.evaluate|error evaluating script): \w{0,20}Error)'
    examples:
      - "Traceback (most recent call last):\n  File \"<stdin>\", line 2, in <module>\nNameError: name 'df' is not defined"
      - "ReferenceError: rows is not defined\n    at exec_main.mjs:1:41"
      - "page.evaluate: ReferenceError: jQuery is not defined"

  - name: test-run
    class: UnexpectedEnvironment
    reason: A test runner's or a compiler's report on the user's code.
    match:
      - message:
          - '(^|\n) ?(FAIL|FAILED) {1,4}[\w./-]{1,200}(\.(test|spec)\.|\.py::|_test\.)'
          - '(^|\n)(--- FAIL: |={3,80} (FAILURES|test session starts|short test summary)|test result: FAILED|npm (ERR!|error) |error\[E\d{4}\]|make(\[\d\])?: \*\*\*)'
          - '(^|\n) {0,8}(Tests?:? {1,8}\d{1,5} failed|\d{1,5} failing\b|BUILD FAILED|FAILED \((failures|errors)=)'
          - '[):] ?-? ?error TS\d{4,5}:'
      - summary: '^\W{0,80}\d{1,5} failed\b|^(the )?(build|compilation|lint|tests?|type ?check) failed|^(the )?(command|script)\b.{0,40}\bsignal\b|\bnon-?zero (exit|status|return)'
    examples:
      - "FAIL src/cart.test.ts\n  TypeError: total is not a function"
      - "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'."

  - name: program-speaks
    class: UnexpectedEnvironment
    reason: Some harnesses give a failed command's output with no status. It opens as a program's does, and has no stack.
    match:
      tool: "(.{0,80}[_.-])?(bash|sh|shell|terminal|command|cmd|git)([_.-].{0,40})?"
      summary:
        - '^(fatal|usage|(<path>|\w{0,4}sh|\(eval\))|git|ls|cat|cp|mv|rm|mkdir|sed|grep|find|curl|make|go|docker|npm|pip|cargo)(:\d{1,5}){0,2}: '
        - '^(\w{1,10} )?command failed(: |$)|\bexit(ed with)? (status|code):? [1-9]\d{0,2}$|^git \S{1,30} .{0,100}failed|\b\d{1,5} (tests?|checks?) failed'
    unless:
      message: '\n {0,12}(at \S|File ")|^Traceback'
    examples: { tool: bash, message: "fatal: refusing to merge unrelated histories" }
    counterexamples: { tool: bash, message: "fatal: lost the terminal\n    at run (/app/shell.js:4:2)" }
