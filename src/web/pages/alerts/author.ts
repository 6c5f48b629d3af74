/** A token names nobody, so the browser remembers who its user said they were. */
const AUTHOR_KEY = "toolnines.author";

export const knownAuthor = (): string | undefined => localStorage.getItem(AUTHOR_KEY)?.trim() || undefined;
export const rememberAuthor = (author: string): void => localStorage.setItem(AUTHOR_KEY, author);
