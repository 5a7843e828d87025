import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { RowTree } from "../ui/row-tree";
import { noteRow, type Children, type Row } from "../ui/rows";
import {
  includedGroupRow,
  includedRow,
  keptGroupRow,
  keptRow,
  reasonRow,
  unprotectedRow,
} from "./coverage-rows";

/** The Unprotected Files view. Each drawing scans the folder. */
export class CoverageTree extends RowTree {
  constructor(folders: Folders) {
    super("checkpoint.coverage", folders);
    this.listeners.push(this.view.onDidChangeVisibility(() => this.redraw()));
  }

  protected override redraw(): void {
    if (this.view.visible) super.redraw();
  }

  protected async rowsOf(folder: TrackedFolder): Promise<Row[]> {
    const { unprotected, kept } = await folder.call("coverage", {});
    const { include } = await folder.call("getConfig", {});
    // The engine lists the most urgent first.
    const reasons = new Map(unprotected.map((entry) => [entry.notKept ?? entry.reason, entry]));
    const groups = [...reasons].map(([reason, sample]) => {
      const id = `${folder.key}:${reason}`;
      const entries = unprotected.filter((entry) => (entry.notKept ?? entry.reason) === reason);
      return reasonRow(
        id,
        sample,
        entries.length,
        this.paged(id, entries, (entry) => unprotectedRow(folder, entry)),
      );
    });
    const [id, keptId] = [`${folder.key}:included`, `${folder.key}:kept`];
    const included = this.paged(id, include, (path) => includedRow(folder, path));
    return [
      ...(groups.length > 0 ? groups : [noteRow(folder, "Nothing is left out")]),
      ...(kept.length > 0
        ? [
            keptGroupRow(
              keptId,
              kept.length,
              this.paged(keptId, kept, (entry) => keptRow(folder, entry)),
            ),
          ]
        : []),
      ...(include.length > 0 ? [includedGroupRow(id, include.length, included)] : []),
    ];
  }

  private paged<Item>(list: string, items: readonly Item[], rowOf: (item: Item) => Row): Children {
    return () => this.page(list, items, rowOf);
  }
}
