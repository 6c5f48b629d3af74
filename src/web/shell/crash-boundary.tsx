import { Component, type ReactNode } from "react";
import { Failed } from "../ui/states.tsx";

/** Keeps the navigation when a page cannot be drawn, as when an upgrade has replaced its script. */
export class CrashBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failed message={error.message} retry={() => location.reload()} /> : this.props.children;
  }
}
