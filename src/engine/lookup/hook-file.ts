// Claude Code's hooks are in a file in the folder, so a write can disconnect it, or connect it again.
import { CLAUDE_HOOK_FILE } from "../../model/agents";
import { warning } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { Edit } from "../../model/tree";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { openLiveFile } from "../../workspace/live-file";
import type { Engine } from "../engine";

/** Part of the command that `connect` installs, as JSON spells it. */
const HOOK_MARK = '/bin/checkpoint\\" hook ';
const MAX_BYTES = 4 * 1024 * 1024;

export function hookFileWarnings(
  { fs, folder }: Engine,
  edits: readonly Edit[],
  objects: ObjectReader,
): Warning[] {
  const edit = edits.find(({ path }) => path === CLAUDE_HOOK_FILE);
  if (!edit) return [];
  const { after } = edit;
  // A preview stores nothing, so what is there now is read from the folder.
  const had = openLiveFile(fs, folder, edit.path)?.read(0, MAX_BYTES).includes(HOOK_MARK) ?? false;
  const has =
    after?.kind === "file" &&
    unlessDamaged(() => objects.range(after.hash, 0, MAX_BYTES))?.includes(HOOK_MARK) === true;
  if (had === has) return [];
  return [
    had
      ? warning(
          "HOOKS_CHANGE",
          `This takes Checkpoint's hooks out of ${edit.path}, so Claude Code's turns will not be saved.`,
          advise`Run ${{ kind: "connect", agent: "claude" }} afterwards.`,
        )
      : warning(
          "HOOKS_CHANGE",
          `This puts Checkpoint's hooks back in ${edit.path}, so Claude Code's turns will be saved again.`,
          advise`${{ kind: "disconnect", agent: "claude" }} takes them out.`,
        ),
  ];
}
