import * as vscode from "vscode";
import type { GroupBy } from "./sections";

interface Options {
  groupBy: GroupBy;
  branchOnly: boolean;
  pendingBy: "turn" | "file";
}

const DEFAULTS: Options = { groupBy: "phase", branchOnly: false, pendingBy: "turn" };

/** How the user has arranged the history and the changes to review, remembered for each workspace. */
export class ViewOptions implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  /** Not remembered: a history that is still filtered next week would look lost. */
  search: string | undefined;

  constructor(private readonly memory: vscode.Memento) {}

  get<Name extends keyof Options>(option: Name): Options[Name] {
    return this.memory.get(option, DEFAULTS[option]);
  }

  async set<Name extends keyof Options>(option: Name, value: Options[Name]): Promise<void> {
    await this.memory.update(option, value);
    this.changed.fire();
  }

  setSearch(text: string): void {
    this.search = text.trim() || undefined;
    this.changed.fire();
  }

  dispose(): void {
    this.changed.dispose();
  }
}
