rules:
  - name: stopped-by-user
    class: UserAborted
    reason: A person cancelled or refused the call.
    match:
      summary:
        - '\b(user|operator|human|reviewer|you)( has| have| explicitly| manually){0,2} (cancell?ed|rejected|denied|declined|aborted|interrupted|refused|stopped|skipped|dismissed|chose (not )?to)'
        - '\b(user|operator) (doesn''t|does not|did not|didn''t) (want|allow|approve|accept|confirm|grant)'
        - '\b(cancell?ed|rejected|denied|declined|aborted|interrupted|refused|stopped|skipped|terminated|killed|dismissed)\b.{0,30}\bby (the )?(user|operator|human|client|reviewer|approver)'
        - '\buser[ _-](abort|cancel|reject|interrupt|denial)'
        - '\buser (reject|cancell?|deny|declin|interrupt)ing|\buser (has )?chosen? (not )?to|\b(queued|new|pending) user (message|input)|\buser (sent|requested|provided) (a |an )?(new message|stop|cancel|feedback)'
        - '\b(rejected|denied|cancell?ed|declined) (permission|approval)|\b(confirmation|approval|consent|elicitation) (was )?(cancell?ed|declined|rejected|denied|withheld|not (granted|given))|\bnot (approved|confirmed)\b'
        # Whatever the verb, when a person is the one who acted.
        - "(^|: )(the )?(user|operator|reviewer)( has)? (said|left|chose|closed|pressed|clicked|hit|ended|discarded|reverted|undid|quit|exited|took over|asked|wants|(did|does)(n't| not) (answer|respond|reply))"
        - '\b(discarded|reverted|undone|closed|ended|halted|vetoed|paused|not accepted)\b.{0,20}\bby (the )?(user|operator|reviewer)|\b(at|on|due to) (the )?user(''s)? request|\bSIGINT\b|\bctrl[-+]c$'
    examples:
      - The user declined this edit.
      - "[Request interrupted by user]"

  - name: sibling-failed
    class: UserAborted
    reason: The harness called it off because another call of the same step failed.
    match:
      summary:
        - '\b(sibling|parallel) tool call'
        - '\b(skipp|cancell?|abort|not execut)(ed|ing)\b.{0,60}\b(previous|prior|earlier|another|preceding) (tool|call|step|action|command)'
        - '^not (run|executed)\b|\bbefore (the tool|it) (ran|could run|started)'
    examples: Skipped because an earlier tool call failed

  - name: refused-by-policy
    class: UserAborted
    reason: A policy, a hook, a sandbox or a mode of the harness refused the call.
    match:
      summary:
        # A refusal and who made it, in either order.
        - '\b(blocked|denied|rejected|refused|prevented|disallowed|forbidden|prohibited|restricted|disabled|stopped|vetoed|(turned|switched) off|(not|n''t) (allowed|permitted))\b.{0,60}\b(polic(y|ies)|hooks?|sandbox|guard(rail)?s?|rules?|(allow|deny|block|white|black) ?list|admin(istrator)?|classifier|settings?|organi[sz]ation|read-only|\w{1,12}ignore)\b'
        - '\b(policy|hook|sandbox|guard(rail)?|rule)\b.{0,60}\b(not (allow|permit)|forbid|block|denied|denies|deny|reject|refus|prevent|violat|restrict|tripwire|triggered)'
        - '\b(ignored|excluded) by\b.{0,40}\b(patterns?|settings?|\w{1,12}ignore)|\b(security|safety) (reasons?|check|violation)|\bfor (security|safety)\b|\b(deny|block|black)[ -]?(rule|list)|\b(is|are) (write-)?protected\b|\bauto-(denied|rejected)|\bhigh[ -]risk'
        # A refusal of the call as such.
        - '^(Pre|Post)ToolUse\b|^blocked\b|^refus(ing|ed)\b|\b(commands?|operations?|files?) are not (allowed|permitted)|\b(is|was|are|been) (blocked|banned|prohibited|disallowed)\b(?! by (task|issue|#|''))'
        - '\b(command|tool|call|operation|action|execution|plan|edit|write|question)( \S{1,60})? (is |was |has been )?(blocked|denied|rejected|declined|disabled|not (allowed|approved|permitted))'
        - '\b(access|navigation|url|domain|host|symlinks?|symbolic links?)\b.{0,80}\bnot (allowed|permitted)|^path (is )?not allowed'
        - '\b(dangerous|unsafe|destructive|banned|forbidden|restricted|disallowed|protected|blocked) (\w{1,12} )?(command|operation|pattern|expression|code|path|file|argument|keyword)|^only (the |an? )?(\w{1,12} ){1,2}(can|may) (?!be )(?!.{0,80}at a time)'
        - '\bnot (in|on) (the )?(allow|white) ?list|(outside|escapes) (of )?(the )?(allowed|permitted|sandbox)'
        - "^tool call limit exceeded"
        # An approval that was not given.
        - '\bpermission (to|for) .{0,300}(denied|not granted)|requested permissions? to|haven''t granted|(?<!creating )permission request|\b(agent|you)( is| are) not (allowed|permitted) to'
        - '\b(requires?|needs?|awaiting) (\w{1,12} ){0,2}(approval|confirmation)|approval (is |was )?(required|denied|rejected|policy)'
        # A mode that rules the call out.
        - '\b(in|during) (the )?(plan(ning)?|read-?only|ask|chat|architect|safe|restricted) mode|\bread-?only (sandbox|session)|(?<!file is )\bread-?only: '
        - '\b(not (allowed|available|permitted)|unavailable) in \S{1,20} mode|can only edit files matching'
    unless:
      - httpStatus: '\d{3}'
      - summary: "CORS|row-level security|content security policy|not in plan mode|^path (is )?not in|^invalid "
    examples:
      - "Command blocked by policy: rm -rf"
      - Permission to use Bash has been denied.
      - Edits are not available in plan mode
      - Tool call limit exceeded. Do not make additional tool calls.

  - name: timed-out
    class: Timeout
    reason: A time limit passed.
    match:
      - type: '\w{0,40}(Timeout|TimedOut|DeadlineExceeded)(Error|Exception|Expired)?'
      - code: 'ETIMEDOUT|ESOCKETTIMEDOUT|DEADLINE_?EXCEEDED|(\w{1,30}_)?(TIMEOUT|TIMED_OUT)(_ERROR)?'
      - httpStatus: "408"
      - summary:
          # The word itself, unless it is the name of an argument or a setting.
          - '\.Timeout (of|exceeded)|(?<![\w.-])(timed[ -]?out|time-?out)(?![\w-]|\.\w)'
          - 'deadline (has )?(exceeded|elapsed|expired)|\btook (too long|longer than)|time limit (exceeded|reached)'
          - '\bexceed(ed|s) (the |its )?(\w{1,12} ){0,3}(time ?limit|deadline|execution time|time budget|\d{1,9} ?(ms|s|seconds?)\b)'
          # A limit, and a duration or a word for time, in either order.
          - '\b(limit|maximum|max|budget|allowance)\b.{0,30}\b\d{1,9} ?(ms|s|sec|seconds?|minutes?)\b.{0,12}$(?<!\b(in|after|every|per|for) \d.{0,30})|\b\d{1,9} ?(ms|s|seconds?|minutes?) (limit|exceeded|elaps)'
          - '\b(time|clock) (limit|budget|allowance)|\bout of time\b|\bgave up waiting|\b(execution|wait) expired|\bin time\W?$|\bstill \w{1,12}ing after \d'
          # Nothing came, or it was ended, after a stated time.
          - '\b(not|n''t|failed to|no) (\w{1,12} ){0,2}(respond(ed)?|response|result|show|completed?|finish(ed)?|return(ed)?|answer|output|reply|ready|become|appear|start|load)\b.{0,20}\b(within|in|after|for) (\d{1,9}(\.\d{1,3})? ?(ms|s|sec|m|milli)|time\b|the (allotted|time))'
          - '\b((killed|terminated|stopped|gave up) after|ran|running|took|waited|exceeded) (for )?(more than |over |longer than )?\d{1,9}(\.\d{1,3})? ?(ms|s|sec|seconds?|minutes?)\b'
    unless:
      - httpStatus: '5\d\d|429'
      - summary:
          - '\b(invalid|unknown|unexpected|missing|negative|unrecognized|(un)?supported|set|clear)\b.{0,20}timeout|validation'
          - '\btimeout\b[^.]{0,20} (must|should|cannot|is (required|not|missing|above|below|too)|parameter|argument|handler|manager)\b'
          - '^(?!.{0,300}timed[ -]?out).{0,300}(\b(not found|does not exist|no such)\b|\. .{0,200}\b(increas|larger|longer|shorter).{0,20}timeout)'
    examples:
      - "MCP error -32001: Request timed out"
      - "locator.click: Timeout 30000ms exceeded."
      - context deadline exceeded
      - no answer in 30 s
      - { message: "", type: httpx.ReadTimeout }
    counterexamples:
      - "timeout must be a positive number"
      - "File does not exist: src/timeout.ts"

  - name: cancelled
    class: UserAborted
    reason: The call was called off before it ended.
    match:
      - type: '(\w{0,20}Abort|\w{0,20}Cancell?ed|\w{0,20}Cancellation|Interrupted)(Error|Exception)|KeyboardInterrupt'
      - code: "ABORT_ERR|ECANCELED|ERR_CANCELED|CANCELL?ED|DENIED|DECLINED|-32800"
      - summary:
          - '\b(was|were|been) cancell?ed by\b|^\W{0,2}(cancell?ed|aborted|interrupted|rejected|declined)(\W{0,2}$|:| (by|from|before|due|while|after|because))|^superseded\b'
          - '\b(operation|request|call|execution|task|tool|command|context|run|search|edit|signal|turn|use|action|fetch)( was| has been| is)? (cancell?ed|aborted|interrupted)'
          - '^skipp(ed|ing)\b|\b(was|were) (not executed|skipped)|\b(task|job|request|execution) (was )?(stopped|superseded)'
    unless:
      summary: '\bmissing\b'
    examples:
      - "AbortError: This operation was aborted"
      - context canceled
