import { createRoot } from "react-dom/client";
import { keepChecking } from "./editing/checking";
import { Editor } from "./editing/Editor";
import { onKeyDown } from "./editing/keys";
import { openDraft } from "./editing/saving";
import { loadCatalog } from "./editing/store";
import "./styles/canvas.css";
import "./styles/editor.css";
import "./styles/inspector.css";
import "./styles/changes.css";

openDraft();
keepChecking();
void loadCatalog();
// Tools and versions may have been added in another tab.
addEventListener("focus", loadCatalog);
addEventListener("keydown", onKeyDown);
createRoot(document.getElementById("editor")!).render(<Editor />);
