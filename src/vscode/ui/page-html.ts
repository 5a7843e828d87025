import { randomBytes } from "node:crypto";
import * as vscode from "vscode";

/** Holds nothing of the user's: all content arrives by message. */
export function pageHtml(
  webview: vscode.Webview,
  assets: vscode.Uri,
  { title, bundle }: { title: string; bundle: string },
): string {
  const nonce = randomBytes(18).toString("base64");
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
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
    <title>${title}</title>
    <link rel="stylesheet" href="${asset(`${bundle}.css`)}">
  </head>
  <body>
    <script nonce="${nonce}" src="${asset(`${bundle}.js`)}"></script>
  </body>
</html>`;
}
