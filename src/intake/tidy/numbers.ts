const MAX_NUMBER_LENGTH = 32;
const PLAIN = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;
/** 1,234 is over a thousand in London and just over one in Berlin. */
export const ONE_SEPARATOR = /^[1-9]\d{0,2}[.,]\d{3}$/;
const GROUPED = /^([1-9]\d{0,2}([., '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;

/** How databases, spreadsheets and data frames write that there is no value. */
export const NO_VALUE = /^(?:|null|\\N|#?n\/a|na|nan|-)$/i;

/** A number that was written as text; a fault if it can be read two ways; neither if the text is no number. */
export function readNumber(written: string, isWhole: boolean): { number?: number; fault?: string } {
  const text = written.normalize("NFKC").trim();
  if (text.length > MAX_NUMBER_LENGTH) return {};
  if (ONE_SEPARATOR.test(text)) {
    if (isWhole) return { number: Number(text.replace(/\D/, "")) };
    if (text.includes(".")) return { number: Number(text) };
    return { fault: `${text} could be ${text.replace(",", "")} or ${text.replace(",", ".")}: write one of those` };
  }
  if (PLAIN.test(text)) return { number: Number(text) };
  const [, whole, , fraction = "0"] = GROUPED.exec(text) ?? [];
  if (whole) return { number: Number(`${whole.replace(/\D/g, "")}.${fraction}`) };
  return /^\d+,\d+$/.test(text) ? { number: Number(text.replace(",", ".")) } : {};
}
