import { randomBytes } from "node:crypto";
import * as vscode from "vscode";

export interface Page {
  viewType: string;
  title: string;
  /** The script's and the stylesheet's name in `dist`. */
  asset: string;
  retainContextWhenHidden?: boolean;
}

/** Opens one of the extension's pages in the active editor group. */
export function openPage(extensionUri: vscode.Uri, page: Page): vscode.WebviewPanel {
  const panel = vscode.window.createWebviewPanel(page.viewType, page.title, vscode.ViewColumn.Active, {
    retainContextWhenHidden: page.retainContextWhenHidden,
  });
  fillPage(panel, extensionUri, page);
  return panel;
}

/** A tab that outlasts a reload comes back empty, and the extension's folder may be another by then. */
export function fillPage({ webview }: vscode.WebviewPanel, extensionUri: vscode.Uri, page: Page): void {
  const assets = vscode.Uri.joinPath(extensionUri, "dist");
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
  webview.html = htmlOf(webview, assets, page);
}

/** Holds nothing of the user's: all content arrives by message. */
function htmlOf(webview: vscode.Webview, assets: vscode.Uri, { title, asset }: Page): string {
  const nonce = randomBytes(18).toString("base64");
  const address = (name: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "img-src data:",
  ].join("; ");
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Checkpoint: ${title}</title>
    <link rel="stylesheet" href="${address(`${asset}.css`)}">
  </head>
  <body>
    <script nonce="${nonce}" src="${address(`${asset}.js`)}"></script>
  </body>
</html>`;
}
