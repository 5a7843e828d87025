import "@vscode/codicons/dist/codicon.css";
import "../styles/base.css";
import "../styles/storage.css";
import { render } from "preact";
import type { StorageView } from "../../model/pages/storage-messages";
import { tell } from "./host";
import { StoragePage } from "./storage-page";

const root = document.body.appendChild(document.createElement("main"));
window.addEventListener("message", ({ origin, data }: MessageEvent<StorageView>) => {
  if (origin === window.origin) render(<StoragePage view={data} />, root);
});
tell({ type: "refresh" });
