# Codes mean the same in every harness and language, so they come before sentences.
rules:
  - name: rate-limited
    class: ProviderError
    reason: A vendor's rate limit or quota. Some send it as HTTP 403.
    match:
      - httpStatus: "429|402"
      - type: '\w{0,30}(RateLimit|Ratelimit|Throttl|Quota|TooManyRequests|UsageLimit|ThroughputExceeded)\w{0,30}'
      - code: 'RESOURCE_?EXHAUSTED|\w{0,20}(rate_?limit|quota|throttl)\w{0,20}|SlowDown'
      - summary:
          - '\brate[ _-]?limit|too many requests|\bthrottl(ed|ing)|\brate exceeded|resource (has been )?exhausted'
          - '(?<!disk )\bquota\b|usage limit|\b(insufficient|out of|not enough|no more) (api )?(credits?|balance|funds)|credit balance|payment required'
          - '\b(run|ran) out of (searches|credits|requests|tokens)|\b(daily|monthly|plan|request|spending|concurrency|billing( hard)?) limit|upgrade your plan'
          - '\b(your|free|current) (plan|tier|subscription)\b.{0,40}\b(limit|month|allow)|\bincluded in your|\bper (second|minute|hour|day|month)\b.{0,20}\b(limit|exceed)|\bslow down|\b(retry[ -]after|try again in) \d|\b(daily|monthly) allowance|too many (clients|connections)'
    examples:
      - "403 API rate limit exceeded for installation"
      - Request failed with status code 429

  - name: server-error
    class: ProviderError
    reason: A service behind the tool failed.
    match:
      - httpStatus: '5\d\d'
      - type: "(InternalServer|ServiceUnavailable|BadGateway|Overloaded|APIConnection)(Error|Exception)"
      - code: "UNAVAILABLE|overloaded_error|api_error|server_error|service_?unavailable|InternalFailure|InternalError"
      - summary:
          - 'internal ?server ?error|bad ?gateway|gateway ?time-?out|service ?unavailable|\boverloaded\b|no healthy upstream|upstream (connect |service |server )?error'
          - '\b(service|server|api|backend|provider|model|upstream|search)\b.{0,30}\b(unavailable(?! tool)|at capacity|is (\w{1,12}ly )?(down|degraded)|not (responding|healthy)|under maintenance|high demand|had an error)'
          - "temporarily unavailable|try again later"
          - '\b(api|provider|upstream|vendor|search engine)\b.{0,20}\b(internal error|outage)|\bbot[ -]detection|detected an anomaly|high (demand|traffic)|server is busy'
          - '\bon (our|the (provider|server|vendor)(''s)?) (end|side)|\b(scheduled|for) maintenance|^(the )?(provider|upstream) (returned|closed)|\bno response from (the )?(\w{1,12} )?(provider|api|model|upstream|remote)'
          # A vendor's trouble in other words, or the advice that only fits it.
          - '\b(experiencing|having) (\w{1,12} )?(problems|issues|trouble|difficulties)|\bover capacity|\b(retry|try again|wait) (shortly|later|(in )?a (few|moment|minute|while))|\bcontact (\w{1,12} )?support'
          - '\ball (\w{1,12} ){0,2}(providers|engines|backends|endpoints|mirrors|models) (have )?failed|circuit (breaker )?(is )?open|too many 5\d\d|^(backend|server|provider) error|\bserver has gone away'
    unless:
      - summary: "resource temporarily unavailable"
    examples:
      - "503 Service Unavailable"
      - 'API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}'
      - "rpc error: code = Unavailable desc = connection error"

  - name: http-refused
    class: UnexpectedEnvironment
    reason: The resource is missing, guarded or in another state than the model believed.
    match:
      - httpStatus: "401|403|404|405|406|407|409|410|412|423|451"
      - code: "NOT_?FOUND|PERMISSION_?DENIED|UNAUTHENTICATED|ALREADY_?EXISTS|FAILED_?PRECONDITION|-32002"
    examples:
      - "404 Client Error: Not Found for url: https://example.com/a"
      - { message: no, code: 403 }

  - name: wrong-kind-of-path
    class: InvalidArguments
    reason: The model gave a folder for a file, or the other way round.
    match:
      - code: "EISDIR|ENOTDIR|ENAMETOOLONG"
      - type: "(IsADirectory|NotADirectory)Error"
      - summary: '\b(is( a)?|not a) (directory|folder)|\bnot a (regular )?file\b|\bis a file\b|operation on a directory|name too long'
    examples: "EISDIR: illegal operation on a directory, read"

  - name: file-missing
    class: UnexpectedEnvironment
    reason: It opens by saying that the file is not there. What follows is advice, which may name any argument.
    match:
      summary: '^(the )?(file|path|directory|folder)( \S{1,200})? (was )?(not found|does(n''t| not) exist)'
    examples: File not found. To create it, leave old_text empty.

  - name: system-refused
    class: UnexpectedEnvironment
    reason: The operating system says that a file, a right, a port or a host is not there.
    match:
      - code: "ENOENT|EACCES|EPERM|EEXIST|ENOSPC|EROFS|EBUSY|ENOTEMPTY|ELOOP|EXDEV|EDQUOT|ESRCH|EADDRINUSE|ECONNREFUSED|ENOTFOUND|EHOSTUNREACH|ENETUNREACH|EAI_AGAIN"
      - code: 'ERR_(NAME_NOT_RESOLVED|CONNECTION_REFUSED|CERT_\w{1,30}|SSL_\w{1,30}|INTERNET_DISCONNECTED|ADDRESS_UNREACHABLE|TOO_MANY_REDIRECTS|FILE_NOT_FOUND|ABORTED)'
      - type: "(FileNotFound|Permission|FileExists|ConnectionRefused|NoSuchFile|DirectoryNotFound|AccessDenied|UnauthorizedAccess|UnknownHost)(Error|Exception)"
      - summary:
          - ':e(noent|acces|exist|connrefused)\b|getaddrinfo|unknown authority|no route to host|(directory|folder) (is )?not empty|disk quota|: file exists|stale file handle'
          - "no such (file|host|process)|permission denied|operation not permitted|access (is )?denied|read-only file system|no space left"
          - "connection refused|could not resolve host|name or service not known|name resolution|nodename nor servname|address already in use"
          - "certificate (verify|has expired)|self[- ]signed cert|unable to (verify|get local issuer)|(network|host) is unreachable|too many redirects"
          - "cannot find the (file|path)|being used by another process|not recognized as (an internal|the name)"
          - '\b(cannot|can''t|could not|couldn''t|unable to|failed to) connect to (?!(the )?\S{1,30} (api|service)|(the )?mcp)|\bis (the \S{1,20} daemon|it) running'
    unless:
      summary: '\boutside\b'
    examples:
      - "[Errno 2] No such file or directory: 'a.txt'"
      - "page.goto: net::ERR_CONNECTION_REFUSED at http://localhost:3000/"

  - name: connection-lost
    class: ProviderError
    reason: The other end dropped the connection or could not be reached.
    match:
      - code: 'ECONNRESET|UND_ERR_SOCKET|ERR_(CONNECTION_(RESET|CLOSED)|EMPTY_RESPONSE|HTTP2_\w{1,30})'
      - type: "(ConnectionReset|RemoteProtocol|ServerDisconnected|ChunkedEncoding)Error"
      - summary:
          - "socket hang up|connection (was )?(reset|aborted)|other side closed|remote end closed|server disconnected|stream disconnected"
          - "(^|: )(fetch failed|network ?error|connection error)|error sending request"
          - '\b(connection|network) (issue|problem|failure)|\bnetwork request\b.{0,40}failed|\bunable to (reach|connect to) (the )?\S{1,30} (api|service)|\bunexpected[ _]EOF(?! while (looking|parsing))|premature close|incomplete (chunked )?read'
          - '\bGOAWAY\b|\b(remote (host|end|server)|peer)\b.{0,20}\b(closed|terminated|reset)|received from peer|max retries exceeded with url'
    examples: ["read ECONNRESET", "TypeError: fetch failed"]

  - name: not-allowed-in
    class: UnexpectedEnvironment
    reason: A credential or a right that the call needs is missing.
    match:
      - type: "(Authentication|Authorization|PermissionDenied|Unauthorized|Forbidden|NoCredentials)(Error|Exception)"
      - summary:
          - '\b(unauthori[sz]ed|unauthenticated|forbidden)\b|\bnot (authori[sz]ed|authenticated|logged in|accessible)|authentication (is )?(failed|required|error)|requires? (re-?)?(auth|login)'
          - '\b(invalid|bad|expired|missing|incorrect|no) (\w{1,12}[ _])?(api[ _-]?key|credentials|(access|auth\w{0,10}|bearer|oauth) token)'
          - '(api[ _]?key|credentials|(access |auth |bearer |_)token|environment variable|env var)\b.{0,40}\b(not (set|configured|found|provided)|required|missing|invalid)|\b(token|credentials|session) (has |have |is )?(expired|revoked)'
          - 'insufficient (permission|scope|privilege)|\bhave (\w{1,12} )?(permission|access)|\bpermission has not been granted|\baccess\b.{0,60}\bdenied|\bcannot write to\b(?!.{0,30}(stream|closed))|robots\.txt(?!.{0,200}connection)|captcha|invalid_auth|missing_scope|not_in_channel'
    unless:
      summary: '\boutside\b|(page|next|continuation)_token'
    examples: Bad credentials
