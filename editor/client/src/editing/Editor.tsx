import { X } from "lucide-react";
import { useEffect } from "react";
import { Canvas } from "../canvas/Canvas";
import type { Editing } from "../canvas/Canvas";
import { ViewContext } from "../canvas/view";
import { Inspector } from "../inspector/Inspector";
import { TestPanel } from "../testing/TestPanel";
import { IconButton } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Fallback } from "../ui/Fallback";
import { moveTo, openPalette } from "./commands";
import { JsonDialog } from "./JsonDialog";
import { SHORTCUTS } from "./keys";
import { Finder, Palette, WrapChooser } from "./Palette";
import { Problems } from "./Problems";
import { PublishDialog } from "./PublishDialog";
import { closeDialog, useEditor, view } from "./store";
import { SaveNotice, Toolbar } from "./Toolbar";

const EDITING: Editing = { onInsert: openPalette, onMove: moveTo };
const TOAST_MS = 8000;

const KeysDialog = () => (
  <Dialog title="Keyboard shortcuts" onClose={closeDialog}>
    <dl className="ed-dialog-body ed-keys">
      {SHORTCUTS.map(({ keys, does }) => (
        <div key={does}>
          <dt>{does}</dt>
          <dd>
            <kbd>{keys[0]!.replace("ArrowUp", "↑").replace("ArrowDown", "↓")}</kbd>
          </dd>
        </div>
      ))}
    </dl>
  </Dialog>
);

const DIALOGS = {
  publish: PublishDialog,
  json: JsonDialog,
  find: Finder,
  wrap: WrapChooser,
  keys: KeysDialog,
};

function Overlay() {
  const Open = useEditor((state) => state.dialog && DIALOGS[state.dialog]);
  const palette = useEditor((state) => state.palette);
  return Open ? <Open /> : palette && <Palette {...palette} />;
}

function Toast() {
  const toast = useEditor((state) => state.toast);
  const dismiss = () => useEditor.setState({ toast: undefined });
  useEffect(() => {
    const timer = setTimeout(dismiss, TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div className="ed-toast" role="status" aria-label="News">
      {toast?.text}
      {toast?.action && (
        <button type="button" onClick={() => (dismiss(), toast.action!.run())}>
          {toast.action.label}
        </button>
      )}
    </div>
  );
}

function SidePanel() {
  const panel = useEditor((state) => state.panel);
  if (!panel) return null;
  const title = panel === "test" ? "Test" : "Problems";
  return (
    <aside className="ed-side ed-panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={() => useEditor.setState({ panel: undefined })} />
      </header>
      <div className="ed-side-body">
        <Fallback key={panel}>{panel === "test" ? <TestPanel /> : <Problems />}</Fallback>
      </div>
    </aside>
  );
}

const DraftCanvas = () => <Canvas document={useEditor((state) => state.document)} editing={EDITING} />;

export const Editor = () => (
  <ViewContext value={view}>
    <div className="ed ed-editor">
      <Toolbar />
      <SaveNotice />
      <div className="ed-main">
        <SidePanel />
        <div className="ed-canvas">
          <DraftCanvas />
          <Toast />
        </div>
        <Inspector />
      </div>
      <Overlay />
    </div>
  </ViewContext>
);
