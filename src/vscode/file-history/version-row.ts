import * as vscode from "vscode";
import { GONE_WORDS, type FileVersionEntry } from "../../model/travel";
import { isContent } from "../../model/tree";
import { clip, promptOf, titleOf } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import { actorName, describeActor } from "../history/actor-text";
import { iconOf, shortAge, tooltipOf } from "../history/checkpoint-text";
import { base, type Row } from "../ui/rows";

const LABEL_LENGTH = 28;

type VersionRow = Row & { title: string; description: string; iconPath: vscode.ThemeIcon };

/** The row of a deletion stands for the version that was deleted. */
export function versionRow(
  folder: TrackedFolder,
  presentPath: string,
  { checkpoint, change, gone }: FileVersionEntry,
): VersionRow {
  const { path, kind, from, actor, after, unsaved } = change;
  const isTurns = actor?.kind === "agent" && actor.turn === checkpoint.turn?.id;
  const title = (isTurns && promptOf(checkpoint)) || titleOf(checkpoint);
  const what = unsaved ? "unsaved" : from === undefined ? kind : `renamed from ${from}`;
  const { branch } = checkpoint.git;
  const facts = [
    gone && GONE_WORDS[gone],
    branch && branch !== folder.overview?.branch && `on ${clip(branch, LABEL_LENGTH)}`,
    what !== "modified" && what,
    path !== presentPath && `as ${path}`,
    actorName(actor),
    shortAge(checkpoint.createdAt),
  ];
  const description = facts.filter(Boolean).join(" · ");
  const target = { folder: folder.key, ref: checkpoint.id, path, ...(unsaved && { unsaved: true }) };
  return {
    ...base(folder, `${unsaved ? "unsaved" : "version"}:${checkpoint.id}:${path}`),
    target: { ...target, presentPath, before: !isContent(after) },
    title,
    label: clip(title, LABEL_LENGTH),
    description,
    tooltip: `${path}, ${what}. ${unsaved ? "This text was in an editor, and not on disk." : describeActor(actor)}\n\n${tooltipOf(checkpoint)}`,
    accessibilityInformation: { label: `${clip(title, 100)}, ${description}` },
    iconPath: new vscode.ThemeIcon(
      unsaved ? "edit" : kind === "deleted" ? "trash" : isTurns ? "comment" : iconOf(checkpoint),
    ),
    ...(!gone && {
      contextValue: "version",
      command: { title: "Open Changes", command: "checkpoint.openChange", arguments: [target] },
    }),
  };
}
