import { Monitor, Moon, Sun } from "lucide-react";
import { type ReactNode, useState } from "react";

const THEME_KEY = "toolnines.theme";
const THEMES = [
  { name: "system", label: "System theme", icon: Monitor },
  { name: "light", label: "Light theme", icon: Sun },
  { name: "dark", label: "Dark theme", icon: Moon },
];

export function storedTheme(): string {
  return localStorage.getItem(THEME_KEY) ?? "system";
}

export function applyTheme(name: string): void {
  document.documentElement.dataset.theme = name;
}

export function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(storedTheme);
  function choose(name: string): void {
    localStorage.setItem(THEME_KEY, name);
    applyTheme(name);
    setTheme(name);
  }
  return (
    <fieldset className="segments" aria-label="Theme">
      {THEMES.map(({ name, label, icon: Icon }) => (
        <button
          key={name}
          type="button"
          aria-label={label}
          title={label}
          aria-pressed={name === theme}
          onClick={() => choose(name)}
        >
          <Icon size={14} />
        </button>
      ))}
    </fieldset>
  );
}
