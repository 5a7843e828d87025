import type * as vscode from "vscode";

/** By URL, so that a remote that is added again under its name, with another host, is not sent the old one. */
export class RemotePasswords {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async get(url: string): Promise<string | undefined> {
    return this.secrets.get(keyOf(url));
  }

  /** An empty one removes it. */
  async set(url: string, password: string): Promise<void> {
    await (password === "" ? this.secrets.delete(keyOf(url)) : this.secrets.store(keyOf(url), password));
  }
}

function keyOf(url: string): string {
  return `remote-password:${url}`;
}
