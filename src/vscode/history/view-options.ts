import * as vscode from "vscode";

export type ViewOption = "byDay" | "branchOnly";

/** How the user has arranged the history, remembered for each workspace. */
export class ViewOptions implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly memory: vscode.Memento) {}

  get(option: ViewOption): boolean {
    return this.memory.get(option, false);
  }

  async set(option: ViewOption, value: boolean): Promise<void> {
    await this.memory.update(option, value);
    this.changed.fire();
  }

  dispose(): void {
    this.changed.dispose();
  }
}
