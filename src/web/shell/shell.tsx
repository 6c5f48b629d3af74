import { useQueryClient } from "@tanstack/react-query";
import { FileClock, FlaskConical, LogOut, Menu, Search, WifiOff, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { NavLink, useLocation } from "react-router";
import { token } from "../api/client.ts";
import { incidentsOf, useOpenAlerts } from "../pages/alerts/alert-list.tsx";
import { Badge, Time } from "../ui/badges.tsx";
import { ViewLink } from "../ui/links.tsx";
import { useStatus, useView } from "../view/view.ts";
import { JumpDialog } from "./jump.tsx";
import logo from "./logo.svg";
import { SECTIONS } from "./sections.ts";
import { ThemeSwitch } from "./theme.tsx";

export function Shell({ isCutOff, children }: { isCutOff: boolean; children: ReactNode }): ReactNode {
  const { pathname } = useLocation();
  // The menu of a narrow screen stays open only on the page where it was opened.
  const [menuPath, setMenuPath] = useState<string>();
  const isMenuOpen = menuPath === pathname;
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(pathname);
  useEffect(() => {
    if (shownPath.current === pathname) return;
    shownPath.current = pathname;
    setMenuPath(undefined);
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);

  return (
    <div className="shell">
      <a href="#content" className="skip button">
        Skip to the content
      </a>
      <aside className={isMenuOpen ? "sidebar open" : "sidebar"}>
        <div className="brand">
          <ViewLink to="/" className="row">
            <img src={logo} alt="" width={22} height={22} /> toolnines
          </ViewLink>
          <button
            type="button"
            className="button quiet"
            aria-label="Menu"
            aria-expanded={isMenuOpen}
            onClick={() => setMenuPath(isMenuOpen ? undefined : pathname)}
          >
            {isMenuOpen ? <X size={18} /> : <Menu size={18} />}
          </button>
        </div>
        <Navigation />
        <Footer />
      </aside>
      <main id="content" ref={main} tabIndex={-1}>
        <Banners isCutOff={isCutOff} />
        {children}
      </main>
    </div>
  );
}

function Navigation(): ReactNode {
  const { href } = useView();
  const incidents = incidentsOf(useOpenAlerts().data?.alerts ?? []).length;
  const [isJumping, setJumping] = useState(false);
  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      setJumping(true);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <>
      <nav aria-label="Sections">
        <button type="button" className="button jump" onClick={() => setJumping(true)}>
          <Search size={14} /> Go to… <kbd>{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
        </button>
        {Object.entries(SECTIONS).map(([heading, sections]) => (
          <div key={heading}>
            <p>{heading}</p>
            {sections.map(({ to, label, icon: Icon }) => (
              <NavLink key={to} to={href(to)}>
                <Icon size={15} /> {label}
                {to === "/alerts" && incidents > 0 && <Badge tone="bad">{incidents} open</Badge>}
              </NavLink>
            ))}
          </div>
        ))}
      </nav>
      {isJumping && <JumpDialog onClose={() => setJumping(false)} />}
    </>
  );
}

function Footer(): ReactNode {
  const { version, span, isAdmin } = useStatus();
  const queries = useQueryClient();
  function signOut(): void {
    token.clear();
    void queries.resetQueries();
  }
  return (
    <footer>
      <p className="note">
        {span ? (
          <>
            Latest event: <Time at={span.to} />
          </>
        ) : (
          "No event yet"
        )}
      </p>
      {!isAdmin && <p className="note">Your token may only read</p>}
      <div className="row spread">
        <ThemeSwitch />
        {token.get() !== null && (
          <button type="button" className="button quiet" aria-label="Sign out" title="Sign out" onClick={signOut}>
            <LogOut size={14} />
          </button>
        )}
        <span className="note">v{version}</span>
      </div>
    </footer>
  );
}

function Banners({ isCutOff }: { isCutOff: boolean }): ReactNode {
  const { mode, now } = useStatus();
  return (
    <>
      {isCutOff && (
        <p className="banner bad" role="alert">
          <WifiOff size={14} />
          <span>
            <b>The service is not answering.</b> This is what it said at <Time at={now} exact />.
          </span>
        </p>
      )}
      {mode === "demo" && (
        <p className="banner accent">
          <FlaskConical size={14} />
          <span>
            <b>Simulated data.</b> A made-up fleet, through the real pipeline. Nothing is sent out.
          </span>
        </p>
      )}
      {mode === "replay" && (
        <p className="banner accent">
          <FileClock size={14} />
          <span>
            <b>Replay of your files.</b> Nothing is sent out, and nothing is kept once it ends.
          </span>
        </p>
      )}
    </>
  );
}
