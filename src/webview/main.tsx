import "@vscode/codicons/dist/codicon.css";
import "./styles/base.css";
import "./styles/page.css";
import "./styles/timeline.css";
import "./styles/files.css";
import "./styles/conversation.css";
import "./styles/images.css";
import "./styles/diff.css";
import "./styles/pending.css";
import "./styles/syntax.css";
import { render } from "preact";
import { App } from "./app";

render(<App />, document.body.appendChild(document.createElement("main")));
