import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { messageOf } from "../../model/errors";
import type { InputOf } from "../../model/operations";
import type { Folders } from "../folders/folders";
import { placeOf } from "../unsaved/documents";

type Write = Omit<InputOf<"editorWrite">, "paths">;

/** How long the editor holds a write back for the checkpoint before it. It drops a listener that delays saves more. */
const WAIT_MS = { save: 700, rename: 3000, delete: 10_000 };

/** Keeps the versions on both sides of each write by the editor. */
export function keepEditorWrites(folders: Folders, log: vscode.LogOutputChannel): vscode.Disposable {
  const startedAt = new Map<string, number>();
  const keyOf = ([first]: readonly vscode.Uri[]): string => String(first);

  const report = (uris: readonly vscode.Uri[], write: Write): Promise<unknown> =>
    Promise.all(
      folders.all.map(async (folder) => {
        const places = uris.flatMap((uri) => placeOf({ uri }, folder) ?? []);
        const paths = places.filter(({ untitled }) => !untitled).map(({ path }) => path);
        if (paths.length === 0 || !folder.overview?.head) return;
        // The engine has noted the failure, and the status bar shows it.
        await folder
          .call("editorWrite", { ...write, paths })
          .catch((error: unknown) =>
            log.warn(`Could not keep a version of ${paths[0]}: ${messageOf(error)}`),
          );
      }),
    );
  const before = async (action: Write["action"], uris: readonly vscode.Uri[]): Promise<void> => {
    if (action !== "create") await Promise.race([report(uris, { action }), sleep(WAIT_MS[action])]);
    startedAt.set(keyOf(uris), Date.now());
  };
  const after = (action: Write["action"], uris: readonly vscode.Uri[]): void => {
    const started = startedAt.get(keyOf(uris));
    // The editor gives no notice before it saves for its own agent.
    void report(uris, { action, startedAt: started ?? Date.now(), byProgram: started === undefined });
    startedAt.delete(keyOf(uris));
  };
  const bothNames = ({ files }: vscode.FileRenameEvent): vscode.Uri[] =>
    files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]);

  const { workspace } = vscode;
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument((event) => event.waitUntil(before("save", [event.document.uri]))),
    workspace.onDidSaveTextDocument(({ uri }) => after("save", [uri])),
    workspace.onWillSaveNotebookDocument((event) => event.waitUntil(before("save", [event.notebook.uri]))),
    workspace.onDidSaveNotebookDocument(({ uri }) => after("save", [uri])),
    workspace.onWillCreateFiles((event) => event.waitUntil(before("create", event.files))),
    workspace.onDidCreateFiles(({ files }) => after("create", files)),
    workspace.onWillDeleteFiles((event) => event.waitUntil(before("delete", event.files))),
    workspace.onDidDeleteFiles(({ files }) => after("delete", files)),
    workspace.onWillRenameFiles((event) => event.waitUntil(before("rename", bothNames(event)))),
    workspace.onDidRenameFiles((event) => after("rename", bothNames(event))),
  );
}
