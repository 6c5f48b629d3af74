const ERROR_TEXT =
  /^\W{0,4}(?:[\w.]*(?:error|exception)[:>\]*]|error (?!handling)(?:while |when )?\w+ing .*: |traceback \(|(?:failed|unable) to .*: |an? (?:\w+ )?error occurred|tool\b.{0,80}\bfailed)/i;

/** The usual forms in which a tool returns an error. */
export function errorIn(result) {
  const found = (message, isFlagged = false) => ({ error: { message }, isFlagged });
  if (typeof result === "string") {
    try {
      return errorIn(JSON.parse(result));
    } catch {
      return ERROR_TEXT.test(result) ? found(result) : undefined;
    }
  }
  if (Array.isArray(result)) return result.length === 1 ? errorIn(result[0]?.text) : undefined;
  const { isError, is_error, exitCode, exit_code, success, ok, status, error, ...rest } = result ?? {};
  if (isError || is_error || exitCode || exit_code) return found(JSON.stringify(result), true);
  if (success === true || ok === true || (exitCode ?? exit_code) === 0) return undefined;
  if (error || success === false || ok === false || status === "error") return found(JSON.stringify(result));
  const payload = rest.content ?? rest.text ?? rest.output ?? rest.result;
  return payload === undefined ? undefined : errorIn(payload);
}
