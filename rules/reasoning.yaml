# What each model needs handed back, and how its prompt cache behaves. docs/reasoning.md describes the fields.
#
# Each field comes from the first rule that matches and sets it. Rules under `reasoning.models` in your settings
# come before these. In a pattern `*` is any text, case does not count, and `.` is the same as `-`.

models:
  # Whose reasoning is owed.
  - match: ["deepseek-*"]
    api: chat-completions
    withTools: true
    owes: all-turns
  - match: ["deepseek-*"]
    api: chat-completions
    owes: nothing
  - match: ["*gemini-2.*"]
    owes: nothing

  # Models that use earlier turns' reasoning when they get it. Leaving it out is allowed, and counted apart.
  - match:
      - "*claude-opus-4.1*"
      - "*claude-opus-4-0*"
      - "*claude-opus-4-2025*"
      - "*claude-sonnet-4.5*"
      - "*claude-sonnet-4-0*"
      - "*claude-sonnet-4-2025*"
    keepsAll: false
  - match:
      - "*claude-opus-4.*"
      - "*claude-opus-5*"
      - "*claude-sonnet-4.*"
      - "*claude-sonnet-5*"
      - "*claude-fable*"
      - "*claude-mythos*"
      - "*gpt-5.6*"
      - "*gemini-3.5-flash*"
      - "*kimi-k2.7-code*"
      - "*/deepseek-*"
    keepsAll: true

  # Prompt caches.
  - match: ["*claude-opus-5*", "*claude-fable-5*"]
    minimumCacheTokens: 512
  - match: ["*claude-opus-4.7*", "*gemini-2.5*"]
    minimumCacheTokens: 2048
  - match: ["*claude-opus-4.5*", "*claude-opus-4.6*", "*claude-haiku-4.5*", "*gemini-3*"]
    minimumCacheTokens: 4096
  - match: ["*deepseek*"]
    minimumCacheTokens: 64
  - match: ["*claude*"]
    needsBreakpoint: true
    cacheMinutes: 5
  - match: ["*gpt-5.6*", "*gpt-6*"]
    cacheMinutes: 30
  - match: ["*gpt-*", "o3*", "o4*"]
    cacheMinutes: 5

  - match: ["*"]
    owes: current-turn
    minimumCacheTokens: 1024
