# Each list is one cause, as it might be worded on different occasions. All come from one tool. Model-written and
# model-labelled. Do not write masks from these: the figure would stop meaning anything.
- [
    "ENOENT: no such file or directory, open '/a/b.ts'",
    "ENOENT: no such file or directory, open 'C:\\w\\c.md'",
    "Error: ENOENT: no such file or directory, open 'notes'",
  ]
- ["EACCES: permission denied, open '/etc/a'", "EACCES: permission denied, open '/root/.npmrc'"]
- [
    "Cannot read properties of undefined (reading 'rows')",
    "Error: Cannot read properties of undefined (reading 'rows')",
  ]
- [
    "Cannot read properties of undefined (reading 'title')",
    "\e[31mCannot read properties of undefined (reading 'title')\e[39m",
  ]
- ["KeyError: 'price'", "KeyError('price')"]
- ["KeyError: 'sku'", "Traceback (most recent call last):\nKeyError: 'sku'"]
- ["Timed out after 30s", "Timed out after 1500 ms", "Timed out after 2m 10s"]
- ["connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED ::1:6379", "connect ECONNREFUSED 10.2.0.14:80"]
- ["getaddrinfo ENOTFOUND api.example.org", "getaddrinfo ENOTFOUND cache.internal", "getaddrinfo ENOTFOUND redis"]
- ["Request failed with status code 502", "Request failed with status code 502"]
- ["Request failed with status code 403", "Error: Request failed with status code 403"]
- [
    "Rate limit reached for org-Hq2LmZx81 on tokens per min. Limit 30000, used 29100. Try again in 1.8s.",
    "Rate limit reached for org-pW7vKd on tokens per min. Limit 90000, used 89950. Try again in 420ms.",
  ]
- ['relation "orders" does not exist', 'relation "line_items" does not exist']
- [
    'duplicate key value violates unique constraint "notes_pkey"',
    'ERROR: duplicate key value violates unique constraint "notes_pkey"',
  ]
- [
    'duplicate key value violates unique constraint "users_email_key"',
    'error: duplicate key value violates unique constraint "users_email_key"',
  ]
- [
    "Command '['git', 'fetch']' returned non-zero exit status 128.",
    "Command '['/usr/bin/git', 'clone', 'x']' returned non-zero exit status 128.",
  ]
- [
    "Command '['tar', 'xf', 'a.tgz']' returned non-zero exit status 2.",
    "Command 'tar cf b.tar src' returned non-zero exit status 2.",
  ]
- ["Command failed with exit code 1: eslint src", "Command failed with exit code 1: eslint --fix lib\n\n3 problems"]
- ["Command failed with exit code 1: prettier --check .", "Command failed with exit code 1: prettier -c docs"]
- ["ffmpeg exited with code 1: Invalid data found", "ffmpeg exited with code 1: Conversion failed!"]
- ["Pod sandbox-7c9f6d-kq2zx was evicted", "Pod sandbox-55b8c4-mtwhp was evicted"]
- ["Lost the lease on worker-xvbtn", "Lost the lease on worker-9d2lk", "Lost the lease on worker-gsrmc"]
- ["Could not remove build-Kq8ZpA", "Could not remove build-uTnWeb", "Could not remove build-03hfGa"]
- ["Session 0b9d7c1e-55aa-4e0c-8f31-6f2a1d9e7b40 has expired", "Session sess_8HkQw2 has expired"]
- ["No customer is called Ann Weber", "No customer is called Okafor"]
- ["City not found: Springfield", "City not found: San Marino"]
- ["Unexpected token < in JSON at position 0", "Unexpected token N in JSON at position 412"]
- ["Expecting value: line 1 column 1 (char 0)", "Expecting value: line 14 column 9 (char 388)"]
- ["index out of range [5] with length 2", "index out of range [0] with length 0"]
- [
    "1 validation error for Args\ncity\n  Field required [type=missing, input_value={}, input_type=dict]",
    "1 validation error for Args\ncity\n  Field required [type=missing, input_value={'days': 3}, input_type=dict]",
  ]
- [
    "1 validation error for Args\ndays\n  Field required [type=missing, input_value={'city': 'Oslo'}, input_type=dict]",
    "1 validation error for Args\ndays\n  Field required [type=missing, input_value={'city': 'Lima'}, input_type=dict]",
  ]
- [
    "String to replace not found in file.\nString: let a = 1",
    "String to replace not found in file.\nString: def main():",
  ]
- [
    "Timeout 5000ms exceeded waiting for locator('#buy')",
    "Timeout 30000ms exceeded waiting for locator('text=Sign in')",
  ]
- ["fatal: couldn't find remote ref feature/cart", "fatal: couldn't find remote ref develop"]
- ["Missing scopes: repo, workflow", "Missing scopes: gist"]
- ["Token expired at 2026-04-01T08:00:00Z", "Token expired at Tue, 07 Apr 2026 19:12:44 GMT"]
- ["Wrote 0 of 4096 bytes to /tmp/tmpk3j_x9aa", "Wrote 12 of 80 bytes to /var/folders/zz/T/out"]
- [
    "An error occurred (NoSuchKey) when calling the GetObject operation: The specified key does not exist.",
    "ClientError: An error occurred (NoSuchKey) when calling the GetObject operation: The specified key does not exist.",
  ]
- [
    "An error occurred (AccessDenied) when calling the GetObject operation: Access Denied",
    "An error occurred (AccessDenied) when calling the GetObject operation: Access\u00a0Denied",
  ]
- ["The model is overloaded (request id: req_011CUv8xQ)", "The model is overloaded (request id: req_7ZpaLmTT2)"]
