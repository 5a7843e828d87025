import type { JSX } from "preact";
import type { Change } from "../model/checkpoint";
import type { LineCounts } from "../model/diff-results";
import { baseName, parentPath } from "../model/paths";
import { formatCount, plural } from "../model/wording";
import { Icon } from "./controls";
import { revealHidden } from "./hidden-characters";

const ICONS = { file: "file", symlink: "file-symlink-file", directory: "folder" };

const STATES = {
  waits: { icon: "circle-filled", look: "waits", text: "waits for review" },
  kept: { icon: "check", look: "passed", text: "kept" },
};
export type FileState = keyof typeof STATES;

export function rowId(index: number): string {
  return `file-${index}`;
}

interface Props {
  change: Change;
  counts: LineCounts | undefined;
  /** On a turn's page. */
  state: FileState | undefined;
  index: number;
  /** Among the rows that the filter leaves, from 1. */
  position: number;
  total: number;
  isSelected: boolean;
  onSelect: (index: number) => void;
  onOpen: (index: number) => void;
}

export function FileRow({
  change,
  counts,
  state,
  index,
  position,
  total,
  isSelected,
  onSelect,
  onOpen,
}: Props): JSX.Element {
  const added = counts?.added ?? 0;
  const removed = counts?.removed ?? 0;
  const facts = [
    change.path,
    change.unsaved && "unsaved",
    change.ignored && "ignored",
    change.from === undefined ? change.kind : `renamed from ${change.from}`,
    added > 0 && `${plural(added, "line")} added`,
    removed > 0 && `${plural(removed, "line")} removed`,
    state && STATES[state].text,
  ];
  const label = revealHidden(facts.filter(Boolean).join(", "));
  return (
    <div
      id={rowId(index)}
      class="file-row"
      role="option"
      title={label}
      aria-label={label}
      aria-selected={isSelected}
      aria-posinset={position}
      aria-setsize={total}
      onClick={() => onSelect(index)}
      onDblClick={() => onOpen(index)}
    >
      <FileName change={change} />
      {state && (
        <span class={`file-state ${STATES[state].look}`}>
          <Icon name={STATES[state].icon} />
        </span>
      )}
      <Counts added={added} removed={removed} />
      <span class={`status ${change.kind}`}>{change.kind.charAt(0).toUpperCase()}</span>
    </div>
  );
}

export function FileName({ change }: { change: Change }): JSX.Element {
  const path = revealHidden(change.path);
  return (
    <>
      <Icon name={change.unsaved ? "edit" : ICONS[(change.after ?? change.before)?.kind ?? "file"]} />
      <span class="file-name clipped">
        <span class={change.kind === "deleted" ? "struck" : undefined}>{baseName(path) || "."}</span>{" "}
        <span class="file-folder">
          {[change.unsaved && "unsaved", change.ignored && "ignored", parentPath(path)]
            .filter(Boolean)
            .join(" · ")}
          {change.from !== undefined && ` ← ${revealHidden(oldName(change.path, change.from))}`}
        </span>
      </span>
    </>
  );
}

function oldName(path: string, from: string): string {
  return parentPath(from) === parentPath(path) ? baseName(from) : from;
}

export function Counts({ added, removed }: { added: number; removed: number }): JSX.Element {
  return (
    <span class="counts">
      {added > 0 && <span class="added">+{formatCount(added)}</span>}
      {removed > 0 && <span class="deleted">−{formatCount(removed)}</span>}
    </span>
  );
}
