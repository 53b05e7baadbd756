import { Component } from "react";
import type { ReactNode } from "react";

/** A draft may hold anything. If a form cannot show it, the rest of the editor goes on working. */
export class Fallback extends Component<{ children: ReactNode }, { failed: boolean }> {
  state = { failed: false };

  static getDerivedStateFromError = () => ({ failed: true });

  render() {
    if (!this.state.failed) return this.props.children;
    return (
      <p className="notice warning">
        This cannot be shown as a form. Undo the last change, or mend it in the JSON view.
      </p>
    );
  }
}
