import { Bug, ListTree, SquareTerminal } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import type { ToolHealth } from "../../store/tools.ts";
import { type Params, path } from "../api/client.ts";
import { type Listed, useApi } from "../api/use-api.ts";
import { Dialog } from "../ui/controls.tsx";
import { RANGE_PARAMS, useView } from "../view/view.ts";
import { SECTIONS, type Section } from "./sections.ts";

const MAX_MATCHES = 14;

type Target = Section & { params?: Params; carried?: readonly string[] | undefined };

/** The filters stay only where they cannot hide the target. */
function targetsFor(text: string, tools: readonly string[], inFilter: readonly string[]): Target[] {
  const named = [
    ...Object.values(SECTIONS).flat(),
    ...tools.map((tool) => ({
      to: path`/tools/${tool}`,
      label: tool,
      icon: SquareTerminal,
      carried: inFilter.includes(tool) ? undefined : RANGE_PARAMS,
    })),
  ];
  const matches = named.filter(({ label }) => label.toLowerCase().includes(text.toLowerCase())).slice(0, MAX_MATCHES);
  if (!text) return matches;
  return [
    ...matches,
    {
      to: "/groups",
      params: { search: text },
      label: `Search error groups for “${text}”`,
      icon: Bug,
      carried: RANGE_PARAMS,
    },
    { to: path`/sessions/${text}`, label: `Open session “${text}”`, icon: ListTree },
  ];
}

function useToolNames(filter: Params): string[] {
  const tools = useApi<Listed<"tools", ToolHealth>>("tools", filter).data?.tools ?? [];
  return [...new Set(tools.map(({ tool }) => tool))];
}

export function JumpDialog({ onClose }: { onClose(): void }): ReactNode {
  const { scope, filter, href } = useView();
  const navigate = useNavigate();
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const targets = targetsFor(text.trim(), useToolNames({ from: scope.from, to: scope.to }), useToolNames(filter));

  function go(target: Target | undefined): void {
    if (target) void navigate(href(target.to, target.params, target.carried));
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
