// VS Code reads Copilot's list of MCP servers, and also gets the same tools from the extension.
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { FolderClient } from "../../service/client";

/** It gives its product's name. Forks with an agent of their own, such as Cursor, need the server's tools. */
const VS_CODE = /^(Visual Studio Code|Code - OSS|VSCodium|code-server)\b/;

export async function hasToolsFromExtension(server: Server, client: FolderClient): Promise<boolean> {
  return VS_CODE.test(server.getClientVersion()?.name ?? "") && (await client.call("editor", {})).isOpen;
}
