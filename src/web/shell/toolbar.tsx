import { CalendarClock } from "lucide-react";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { iso } from "../../shared/time.ts";
import { Dialog, Filter, type Option, Select } from "../ui/controls.tsx";
import { formatRange } from "../ui/format.ts";
import { Problem } from "../ui/states.tsx";
import { PRESETS } from "../view/range.ts";
import { type FilterName, useStatus, useView } from "../view/view.ts";
import { LabelFilter } from "./label-filter.tsx";

export function Toolbar({ filters, hasRange }: { filters: readonly FilterName[]; hasRange: boolean }): ReactNode {
  const { services, environments, models, harnessVersions, mcpServers } = useStatus();
  const menus = {
    service: { label: "Service", all: "All services", values: services },
    environment: { label: "Environment", all: "All environments", values: environments },
    model: { label: "Model", all: "All models", values: models },
    harnessVersion: { label: "Harness version", all: "All versions", values: harnessVersions },
    mcpServer: { label: "MCP server", all: "All MCP servers and tools", values: mcpServers, minValues: 1 },
  };
  return (
    <div className="row">
      {hasRange && <RangePicker />}
      {filters.map((name) =>
        name === "label" ? <LabelFilter key={name} /> : <Filter key={name} name={name} {...menus[name]} />,
      )}
    </div>
  );
}

function RangePicker(): ReactNode {
  const { range, set } = useView();
  const [isChoosing, setChoosing] = useState(false);
  const options: Option[] = [
    ...PRESETS.map(({ key, label }): Option => [key, label]),
    ["all", range.key === "all" ? `All data: ${formatRange(range)}` : "All data"],
    ...(range.key === "custom" ? [["custom", formatRange(range)] as const] : []),
    ["choose", "Choose times…"],
  ];
  return (
    <>
      <Select
        label="Time range"
        icon={CalendarClock}
        value={range.key}
        options={options}
        onChange={(key) => (key === "choose" ? setChoosing(true) : set({ range: key, from: "", to: "" }))}
      />
      {isChoosing && <RangeDialog onClose={() => setChoosing(false)} />}
    </>
  );
}

function RangeDialog({ onClose }: { onClose(): void }): ReactNode {
  const { range, zoom } = useView();
  const [isBackwards, setBackwards] = useState(false);
  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const chosen = { from: Date.parse(`${form.get("from")}Z`), to: Date.parse(`${form.get("to")}Z`) };
    setBackwards(chosen.from >= chosen.to);
    if (chosen.from >= chosen.to) return;
    zoom(chosen);
    onClose();
  }
  const field = (name: "from" | "to") =>
    ({ name, type: "datetime-local", defaultValue: iso(range[name]).slice(0, 16), max: "2100-01-01T00:00" }) as const;
  return (
    <Dialog title="Time range" onClose={onClose}>
      <form className="form" onSubmit={submit}>
        <label>
          From (UTC) <input {...field("from")} required />
        </label>
        <label>
          To (UTC) <input {...field("to")} required />
        </label>
        {isBackwards && <Problem>The end must come after the start.</Problem>}
        <button type="submit" className="button primary">
          Show
        </button>
      </form>
    </Dialog>
  );
}
