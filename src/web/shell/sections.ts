import {
  Bell,
  BrainCircuit,
  Bug,
  Coins,
  FlaskConical,
  LayoutGrid,
  Lightbulb,
  ListTree,
  type LucideIcon,
  Plug,
  Rocket,
  Wrench,
} from "lucide-react";

export interface Section {
  to: string;
  label: string;
  icon: LucideIcon;
}

export const SECTIONS: Record<string, Section[]> = {
  Reliability: [
    { to: "/", label: "Overview", icon: LayoutGrid },
    { to: "/alerts", label: "Alerts", icon: Bell },
    { to: "/releases", label: "Releases", icon: Rocket },
    { to: "/groups", label: "Error groups", icon: Bug },
    { to: "/repairs", label: "Repairs", icon: Wrench },
    { to: "/sessions", label: "Sessions", icon: ListTree },
    { to: "/reasoning", label: "Reasoning and cache", icon: BrainCircuit },
  ],
  Improvement: [
    { to: "/experiments", label: "Experiments", icon: FlaskConical },
    { to: "/spend", label: "Spend", icon: Coins },
    { to: "/advice", label: "Advice", icon: Lightbulb },
  ],
  Service: [{ to: "/setup", label: "Setup", icon: Plug }],
};
