import { Bug, ListTree, SquareTerminal } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import type { ToolHealth } from "../../store/tools.ts";
import { type Params, path } from "../api/client.ts";
import { type Listed, useApi } from "../api/use-api.ts";
import { Dialog } from "../ui/controls.tsx";
import { useView } from "../view/view.ts";
import { SECTIONS, type Section } from "./sections.ts";

const MAX_MATCHES = 14;

type Target = Section & { params?: Params };

function targetsFor(text: string, tools: readonly string[]): Target[] {
  const named = [
    ...Object.values(SECTIONS).flat(),
    ...tools.map((tool) => ({ to: path`/tools/${tool}`, label: tool, icon: SquareTerminal })),
  ];
  const matches = named.filter(({ label }) => label.toLowerCase().includes(text.toLowerCase())).slice(0, MAX_MATCHES);
  if (!text) return matches;
  return [
    ...matches,
    { to: "/groups", params: { search: text }, label: `Search error groups for “${text}”`, icon: Bug },
    { to: path`/sessions/${text}`, label: `Open session “${text}”`, icon: ListTree },
  ];
}

export function JumpDialog({ onClose }: { onClose(): void }): ReactNode {
  const { scope, href } = useView();
  const navigate = useNavigate();
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const tools = useApi<Listed<"tools", ToolHealth>>("tools", scope).data?.tools ?? [];
  const targets = targetsFor(text.trim(), [...new Set(tools.map(({ tool }) => tool))]);

  function go(target: Target | undefined): void {
    if (target) void navigate(href(target.to, target.params));
    onClose();
  }
  function onKeyDown(event: KeyboardEvent): void {
    const move = { ArrowDown: 1, ArrowUp: targets.length - 1 }[event.key];
    if (move !== undefined) setChosen((chosen + move) % targets.length);
    else if (event.key === "Enter") go(targets[chosen]);
    else return;
    event.preventDefault();
  }
  return (
    <Dialog title="Go to" onClose={onClose}>
      <input
        role="combobox"
        aria-label="A page, a tool, an error or a session's id"
        placeholder="A page, a tool, an error or a session's id"
        aria-expanded
        aria-controls="targets"
        aria-activedescendant={`target-${chosen}`}
        value={text}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setText(event.target.value);
          setChosen(0);
        }}
      />
      <div id="targets" role="listbox" className="targets">
        {targets.map((target, index) => (
          <button
            key={target.to + target.label}
            id={`target-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === chosen}
            onClick={() => go(target)}
          >
            <target.icon size={15} /> <span className="clip">{target.label}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
