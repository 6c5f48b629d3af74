import { Check, ChevronDown, Copy, type LucideIcon, Search, X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useId, useRef, useState } from "react";
import { useView } from "../view/view.ts";

export type Option = readonly [value: string, label: string];

interface ChoiceProps {
  label: string;
  value: string;
  options: readonly Option[];
  onChange(value: string): void;
}

export function Select(props: ChoiceProps & { icon?: LucideIcon; isSet?: boolean }): ReactNode {
  const { label, value, options, onChange, icon: Icon, isSet } = props;
  return (
    <span className={`button select ${isSet ? "set" : ""}`}>
      {Icon && <Icon size={14} />}
      <span className="clip" aria-hidden>
        {options.find(([option]) => option === value)?.[1]}
      </span>
      <ChevronDown size={14} />
      <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </span>
  );
}

interface FilterProps {
  name: string;
  label: string;
  all: string;
  values: readonly string[];
  /** With fewer, a choice would change nothing. */
  minValues?: number;
}

/** A parameter of the URL as a menu. It is left out while there is nothing to choose between. */
export function Filter({ name, label, all, values, minValues = 2 }: FilterProps): ReactNode {
  const { get, set } = useView();
  const value = get(name);
  if (!value && values.length < minValues) return null;
  const options = [...new Set(value ? [...values, value] : values)].map((option): Option => [option, option]);
  return (
    <Select
      label={label}
      value={value ?? ""}
      isSet={value !== undefined}
      options={[["", all], ...options]}
      onChange={(chosen) => set({ [name]: chosen })}
    />
  );
}

export function Segments({ label, value, options, onChange }: ChoiceProps): ReactNode {
  return (
    <fieldset className="segments" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

const TYPING_PAUSE_MS = 250;

/** Keeps what is typed in the URL's `search`. */
export function SearchBox({ label }: { label: string }): ReactNode {
  const { get, set } = useView();
  const inUrl = get("search") ?? "";
  const [text, setText] = useState(inUrl);
  const submitted = useRef(inUrl);
  const submit = useEffectEvent((search: string) => {
    if (search === submitted.current) return;
    submitted.current = search;
    set({ search }, { replace: true });
  });
  // The URL trails the typing, so it leads only when something else changed it, such as the Back button.
  useEffect(() => {
    if (inUrl !== submitted.current) setText(inUrl);
    submitted.current = inUrl;
  }, [inUrl]);
  useEffect(() => {
    const timer = setTimeout(() => submit(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <label className="search">
      <Search size={14} />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
    </label>
  );
}

/** Browsers keep `navigator.clipboard` from pages on plain HTTP, but those may still copy a selection. */
function copySelection(text: string, button: HTMLElement): boolean {
  const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  Object.assign(field.style, { position: "fixed", top: "0", opacity: "0" });
  // Beside the button, since nothing outside an open dialog can be selected.
  button.after(field);
  field.select();
  const isCopied = document.execCommand("copy");
  field.remove();
  button.focus();
  return isCopied;
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): ReactNode {
  const [copied, setCopied] = useState<string>();
  async function copy(button: HTMLElement): Promise<void> {
    if (navigator.clipboard) await navigator.clipboard.writeText(text);
    else if (!copySelection(text, button)) return;
    setCopied(text);
  }
  return (
    <button
      type="button"
      className="button"
      onClick={({ currentTarget }) => copy(currentTarget)}
      onBlur={() => setCopied(undefined)}
    >
      {copied === text ? <Check size={14} /> : <Copy size={14} />}
      {copied === text ? "Copied" : label}
    </button>
  );
}

export function Code({ children }: { children: string }): ReactNode {
  return (
    <div className="code">
      <pre>{children}</pre>
      <CopyButton text={children} />
    </div>
  );
}

function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

interface DialogProps {
  title: string;
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is drawn. */
export function Dialog({ title, onClose, children }: DialogProps): ReactNode {
  const id = useId();
  return (
    <dialog className="dialog" ref={showModal} onClose={onClose} aria-labelledby={id} closedby="any">
      <h2 id={id}>{title}</h2>
      {children}
      <button type="button" className="button quiet close" aria-label="Close" onClick={onClose}>
        <X size={16} />
      </button>
    </dialog>
  );
}
