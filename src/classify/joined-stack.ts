const MAX_SEARCHED_LENGTH = 20_000;
const STACK_START = /\n\n([\w$]{1,80})(?: \[\w{1,60}\])?(?:: |(?=\n {4}at ))/g;

/** In JavaScript, LangChain records an error as one text: its message, an empty line, and a stack that repeats it. */
export function splitJoinedStack(text: string): { message: string; type: string; stack: string } | undefined {
  const head = text.slice(0, MAX_SEARCHED_LENGTH);
  for (const { 0: opening, 1: type = "", index } of head.matchAll(STACK_START)) {
    const message = head.slice(0, index);
    if (text.startsWith(message, index + opening.length)) return { message, type, stack: text.slice(index + 2) };
  }
  return undefined;
}
