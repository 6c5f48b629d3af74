# What advice knows about tools and shell commands. Add your own in a file of the same form, named by the
# `habitRules` setting; docs/spend.md#rules-for-habits describes it. Rules are applied as calls arrive, not to stored ones.
# Tool names ignore case, and * stands for any text.

shellTools:
  - bash
  - shell
  - shell_command
  - exec_command
  - local_shell
  - container.exec
  - execute_bash
  - execute_command
  - bash_command
  - run_shell_command
  - run_terminal_cmd
  - run_in_terminal
  - run_command
  - terminal

# The first that fits names the format.
editTools:
  - format: search and replace
    tools: [str_replace_editor, str_replace_based_edit_tool, file_editor]
    when: { command: str_replace }
  - format: whole file
    tools: [str_replace_editor, str_replace_based_edit_tool, file_editor]
    when: { command: create }
  - format: line numbers
    tools: [str_replace_editor, str_replace_based_edit_tool, file_editor]
    when: { command: insert }
  - format: search and replace
    tools: [edit, multiedit, str_replace, search_replace, replace, replace_in_file, replace_string_in_file, edit_file]
  - format: patch
    tools: [apply_patch, apply_diff, patch]
  - format: whole file
    tools: [write, write_file, write_to_file, create_file]
  - format: notebook cell
    tools: [notebookedit, edit_notebook]

# A command matches when it starts with these words, after any launcher and variable assignments.
launchers:
  - sudo
  - env
  - time
  - npx
  - bunx
  - pnpm exec
  - pnpm dlx
  - npm exec
  - uv run
  - uvx
  - poetry run
  - pipenv run
  - bundle exec
  - python -m
  - python3 -m
  - do
  - then

lintTools: [read_lints, readlints, get_errors, diagnostics, "*getdiagnostics", "*_diagnostics", lint]
lintCommands:
  - eslint
  - biome
  - oxlint
  - tsc
  - vue-tsc
  - ruff
  - flake8
  - pylint
  - mypy
  - pyright
  - py_compile
  - golangci-lint
  - go vet
  - staticcheck
  - cargo clippy
  - cargo check
  - rubocop
  - shellcheck
  - clang-tidy
  - swiftlint
  - ktlint
  - phpstan
  - pre-commit
  - node --check
  - deno lint
  - deno check
  - "make lint*"
  - "just lint*"
  - "mise run lint*"
  - "npm run lint*"
  - "npm run type*check"
  - "npm run check*"
  - "pnpm lint*"
  - "pnpm run lint*"
  - "pnpm type*check"
  - "pnpm run type*check"
  - "yarn lint*"
  - "yarn type*check"
  - "bun lint*"
  - "bun run lint*"
  - "bun run type*check"
  # A build, or a test run that compiles the code first, checks it as a type checker does.
  - cargo test
  - cargo nextest
  - cargo build
  - go test
  - go build
  - "mvn* test"
  - "mvn* * test"
  - "mvn* *compile"
  - "mvn* * *compile"
  - "mvn* verify"
  - "mvn* * verify"
  - "mvn* package"
  - "mvn* * package"
  - "gradle* *test"
  - "gradle* * *test"
  - "gradle* *build"
  - "gradle* * *build"
  - "gradle* check"
  - "sbt test*"
  - sbt compile
  - dotnet test
  - dotnet build
  - swift test
  - swift build
  - bazel test
  - bazel build
  - mix test
  - mix compile
  - cabal test
  - stack test
  - zig build
  - zig test
  - deno test
  - cmake --build
  - javac

# Shell used where a tool exists. A habit is reported only for a harness that has one of its `tools`.
# A command that reads a pipe, as in `npm test | grep failed`, is a filter and no habit.
shellHabits:
  - name: writing files with the shell
    tools: &editTools [edit, write, apply_patch, edit_file, write_file, "str_replace*", search_replace, replace_in_file]
    commands: [cat, echo, printf]
    redirected: true
    edits: true
  - name: editing files with sed or perl
    tools: *editTools
    commands: ["sed -i*", "sed -E -i*", "perl -pi*", "perl -i*", "perl -0pi*"]
    edits: true
  - name: patching files through the shell
    tools: *editTools
    commands: [apply_patch]
    edits: true
  - name: inline scripts that write files
    tools: *editTools
    commands: ["python* -", "python* -c", node -, node -e, ruby -e, python, python3, node]
    mentioning: [".write(", write_text(, write_bytes(, writeFile, File.write]
    edits: true
  - name: reading files with cat or sed
    tools: [read, read_file, view, view_file, open_file, "str_replace_*"]
    commands: [cat, head, tail, nl, less, more, sed -n]
  - name: searching with grep
    tools: [grep, grep_search, grep_files, search_files, search_file_content]
    commands: [grep, egrep, rg, ag, ack]
  - name: finding files with find
    tools: [glob, file_search, glob_file_search, find_files]
    commands: [find, fd]

# Failures with one of these in their message are calls to a tool that was not on offer.
unofferedMessages:
  - no such tool
  - unknown tool
  - tool not found
  - unsupported call
  - unsupported custom tool call
  - unavailable tool
  - is not a valid tool
  - not found in registry
