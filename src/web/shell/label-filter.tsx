import { Tag, X } from "lucide-react";
import { type ReactNode, type SubmitEvent, useId, useState } from "react";
import { parseLabel, withLabel } from "../../model/label.ts";
import { useLabels } from "../api/use-labels.ts";
import { Dialog } from "../ui/controls.tsx";
import { useView } from "../view/view.ts";

function inWords(text: string): string {
  const label = parseLabel(text);
  if (!label) return text;
  return label.value ? `${label.name}: ${label.value}` : `No ${label.name}`;
}

export function LabelFilter(): ReactNode {
  const { labels, set } = useView();
  const [isChoosing, setChoosing] = useState(false);
  return (
    <>
      {[...new Set(labels)].map((text) => (
        <button
          key={text}
          type="button"
          className="button select set"
          aria-label={`Remove the filter ${inWords(text)}`}
          onClick={() => set({ label: labels.filter((other) => other !== text) })}
        >
          <span className="clip">{inWords(text)}</span> <X size={14} />
        </button>
      ))}
      <button type="button" className="button" onClick={() => setChoosing(true)}>
        <Tag size={14} /> Label
      </button>
      {isChoosing && <LabelDialog onClose={() => setChoosing(false)} />}
    </>
  );
}

function LabelDialog({ onClose }: { onClose(): void }): ReactNode {
  const { scope, labels, set } = useView();
  const known = useLabels(scope);
  const [name, setName] = useState("");
  const id = useId();
  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    set({ label: withLabel(labels, name.trim(), String(new FormData(event.currentTarget).get("value"))) });
    onClose();
  }
  const suggestions = (list: string, values: readonly string[] = []): ReactNode => (
    <datalist id={id + list}>
      {values.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
  return (
    <Dialog title="Filter by a label" onClose={onClose}>
      <form className="form" onSubmit={submit}>
        <label>
          Name
          <input
            list={`${id}names`}
            value={name}
            onChange={(event) => setName(event.target.value)}
            pattern="[^=]*[^=\s][^=]*"
            required
          />
        </label>
        <label>
          Value, or none for calls without the label <input name="value" list={`${id}values`} />
        </label>
        {suggestions(
          "names",
          known.map((label) => label.name),
        )}
        {suggestions("values", known.find((label) => label.name === name.trim())?.values)}
        <button type="submit" className="button primary">
          Filter
        </button>
      </form>
    </Dialog>
  );
}
