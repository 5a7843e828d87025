// Reads the patches of the `apply_patch` tool, which Codex and Copilot share.
import type { Replacement } from "../../model/agents";

const FILE = /^\*\*\* (?:(Add|Update|Delete) File|Move to): (.+)$/;

/** The paths are as the patch spells them. Each hunk of an updated file is one replacement. */
export function readPatch(patch: string): { paths: string[]; replacements: Replacement[] } {
  const paths: string[] = [];
  const replacements: Replacement[] = [];
  let updated: string | undefined;
  let hunk: Replacement | undefined;
  for (const line of patch.split(/\r?\n/)) {
    const [, action, path] = FILE.exec(line) ?? [];
    if (path !== undefined) {
      paths.push(path.trim());
      updated = action === "Update" ? path.trim() : undefined;
    }
    if (/^(\*\*\*|@@)/.test(line)) hunk = undefined;
    else if (updated !== undefined && (hunk || line !== "")) {
      if (!hunk) replacements.push((hunk = { path: updated, old: "", new: "" }));
      if (!line.startsWith("+")) hunk.old += `${line.slice(1)}\n`;
      if (!line.startsWith("-")) hunk.new += `${line.slice(1)}\n`;
    }
  }
  return { paths, replacements: replacements.filter((each) => each.old !== each.new) };
}
