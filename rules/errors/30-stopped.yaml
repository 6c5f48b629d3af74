rules:
  - name: stopped-by-user
    class: UserAborted
    reason: A person cancelled or refused the call.
    match:
      summary:
        - '\b(user|operator|human|reviewer)( has| have| explicitly| manually){0,2} (cancell?ed|rejected|denied|declined|aborted|interrupted|refused|stopped|skipped|dismissed|chose (not )?to)'
        - '\b(user|operator) (doesn''t|does not|did not|didn''t) (want|allow|approve|accept|confirm|grant)'
        - '\b(cancell?ed|rejected|denied|declined|aborted|interrupted|refused|stopped|skipped|terminated|killed|dismissed)\b.{0,30}\bby (the )?(user|operator|human|client)'
        - '\buser[ _-](abort|cancel|reject|interrupt|denial)'
        - '\buser (reject|cancell?|deny|declin|interrupt)ing|\buser (has )?chosen? (not )?to|\b(queued|new|pending) user (message|input)|\buser (sent|requested|provided) (a |an )?(new message|stop|cancel|feedback)'
        - '\b(rejected|denied|cancell?ed|declined) (permission|approval)|\b(confirmation|approval|consent|elicitation) (was )?(cancell?ed|declined|rejected|denied|not (granted|given))|\bnot (approved|confirmed)\b'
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
    examples: Skipped because an earlier tool call failed

  - name: refused-by-policy
    class: UserAborted
    reason: A policy, a hook, a sandbox or a mode of the harness refused the call.
    match:
      summary:
        - '\b(blocked|denied|rejected|refused|prevented|disallowed|forbidden|prohibited|restricted|disabled|stopped|not (allowed|permitted))\b.{0,60}\b(polic(y|ies)|hooks?|sandbox|guardrails?|rules?|(allow|deny|block|white|black) ?list|admin(istrator)?|classifier|(security|safety) (reasons?|check|settings?)|\w{1,12}ignore)\b'
        - '\b(policy|hook|sandbox|guardrail|rule)\b.{0,60}\b(block|denied|denies|deny|reject|refus|prevent|violat|tripwire|triggered)'
        - '^(Pre|Post)ToolUse\b|^blocked\b|\b(command|tool|call|operation|action|execution) (is |was |has been )?(blocked|denied|rejected|declined|not (allowed|approved))'
        - '\bpermission (to|for) .{0,300}(denied|not granted)|requested permissions? to|haven''t granted|permission request'
        - '\b(requires?|needs?|awaiting) (\w{1,12} ){0,2}(approval|confirmation)|approval (is |was )?(required|denied|rejected|policy)'
        - '\b(in|during|while in) (the )?(plan(ning)?|read-?only|ask|architect|safe|restricted) mode'
        - '\bnot (in|on) (the )?(allow|white) ?list|outside (of )?(the )?(allowed|permitted|sandbox)'
        - '\b(dangerous|unsafe|destructive|banned|forbidden|restricted|disallowed) (command|operation|pattern)|\b(command|tool)\b.{0,60}\b(is (not (allowed|permitted)|banned|disabled|blocked)|has been disabled)|\bfor (security|safety)\b'
        - '\b(ignored|excluded) by\b.{0,40}\b(patterns?|settings?|\w{1,12}ignore)|\bread-?only (sandbox|session)|\bnot (allowed|available|permitted) in \S{1,20} mode|can only edit files matching'
        - '^(\w{1,12} ){1,2}(is |was )?(rejected|refused|not allowed)\b(?<!(connection|patch|hunk|push|method|request) .{0,15})|\b(symlinks?|symbolic links?) (are|is) not allowed|^refus(ing|ed) to\b'
    unless:
      - httpStatus: '\d{3}'
      - summary: "CORS|row-level security|content security policy"
    examples:
      - "Command blocked by policy: rm -rf"
      - Permission to use Bash has been denied.
      - Edits are not available in plan mode

  - name: timed-out
    class: Timeout
    reason: A time limit passed.
    match:
      - type: '\w{0,40}(Timeout|TimedOut|DeadlineExceeded)(Error|Exception|Expired)?'
      - code: 'ETIMEDOUT|ESOCKETTIMEDOUT|DEADLINE_?EXCEEDED|(\w{1,30}_)?(TIMEOUT|TIMED_OUT)(_ERROR)?'
      - httpStatus: "408"
      - summary:
          - '\btimed[ -]?out\b|deadline (has )?(exceeded|elapsed|expired)|\btook (too long|longer than)'
          - '\btime-?out( (of|after) |:? \(?)\d|\btime-?out (was |has )?(exceeded|expired|reached|elapsed|error|occurred|waiting|while|during|awaiting)'
          - '(^|: |\b(request|connection|connect|read|execution|operation|command|navigation|i/o|statement|query|handshake|tool|inactivity|idle|headers|to|with|a) )time-?out(\W{0,2}$|:| \(| for )'
          - '\bexceed(ed|s) (the |its )?(\w{1,12} ){0,3}(time ?limit|time-?out|deadline|execution time|time budget)|time limit (exceeded|reached)'
          - '\b(not|n''t|failed to|no) (\w{1,12} ){0,2}(respond(ed)?|response|complete[d]?|finish(ed)?|return(ed)?|answer|output|ready)\b.{0,20}\b(within|in|after|for) (\d{1,9}(\.\d{1,3})? ?(ms|s|sec|m|milli)|time\b|the (allotted|time))'
          - '\bexceed(ed|ing|s) .{0,50}\btime-?out\b|\b(hit|reached|after) (the |its |a )?(\S{1,12} ){0,2}time-?out\b|\b(killed|terminated|stopped|gave up) after \d{1,9} ?(ms|s\b|sec|min)|\btime-?out (has )?been (reached|exceeded)|\bhas not returned in\b'
          - '\b(ran|running|took|waited|exceeded) (for )?(more than |over |longer than )?\d{1,9}(\.\d{1,3})? ?(ms|s|seconds?|minutes?)\b'
    unless:
      - httpStatus: '5\d\d|429'
      - summary: '\binvalid\b.{0,30}timeout|timeout.{0,20} (must|should|cannot)\b|validation'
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
      - type: '(\w{0,20}Abort|\w{0,20}Cancell?ed|Cancellation|Interrupted)(Error|Exception)|KeyboardInterrupt'
      - code: "ABORT_ERR|ECANCELED|ERR_CANCELED|CANCELL?ED|-32800"
      - summary:
          - '^\W{0,2}(cancell?ed|aborted|interrupted|rejected|declined)(\W{0,2}$|:| (by|before|due|while|after|because))'
          - '\b(operation|request|call|execution|task|tool|command|context|run|search|edit|signal|turn|use|action|fetch)( was| has been| is)? (cancell?ed|aborted|interrupted)'
          - '^skipp(ed|ing)\b|\b(was|were) (not executed|skipped)|\b(task|job|request|execution) (was )?(stopped|superseded)'
    examples:
      - "AbortError: This operation was aborted"
      - context canceled
