import type { JSX } from "preact";
import type { Stats, StoreUse } from "../../model/storage";
import type { StorageRequest } from "../../model/pages/storage-messages";
import { describeLastSave, describeStores } from "../../model/wording/storage";
import { describeRemovedWork } from "../../model/wording/removed-worktrees";
import { formatBytes, formatCount } from "../../model/wording";
import { revealHidden } from "../hidden-characters";
import { Bar } from "./charts";
import { tell } from "./host";

interface Use {
  name: string;
  note?: string;
  fact: string;
  bytes: number;
  /** Whole sentences, under the name. */
  detail?: string;
  actions?: { verb: string; request: StorageRequest }[];
}

export function Files({ files }: Pick<Stats, "files">): JSX.Element {
  const rows = files.map(({ path, bytes, versions }): Use => ({
    name: path,
    fact: formatCount(versions),
    bytes,
    actions: [{ verb: "Forget", request: { type: "forget", path } }],
  }));
  return (
    <UseTable
      title="Largest files"
      summary="with all of their versions"
      headings={["File", "Versions"]}
      rows={rows}
    />
  );
}

export function Threads({ threads }: Pick<Stats, "threads">): JSX.Element {
  const rows = threads.map(({ name, bytes, checkpoints }) => ({
    name,
    fact: formatCount(checkpoints),
    bytes,
  }));
  return (
    <UseTable
      title="Threads"
      summary="shared contents count once"
      headings={["Thread", "Checkpoints"]}
      rows={rows}
    />
  );
}

export function Stores({ stores, current }: { stores: StoreUse[]; current: string }): JSX.Element {
  const rows = stores.map((use): Use => {
    const { folder, sizeBytes, isOrphan, worktree } = use;
    return {
      name: folder,
      detail: worktree && describeRemovedWork(worktree),
      note: worktree
        ? "removed worktree"
        : isOrphan
          ? "folder is gone"
          : folder === current
            ? "this folder"
            : undefined,
      fact: describeLastSave(use),
      bytes: sizeBytes,
      actions: [
        ...(worktree ? [{ verb: "Recover", request: { type: "recoverWorktree", folder } as const }] : []),
        ...(isOrphan ? [{ verb: "Remove", request: { type: "removeStore", folder } as const }] : []),
      ],
    };
  });
  return (
    <UseTable
      title="All of your stores"
      summary={describeStores(stores)}
      headings={["Folder", "Last saved"]}
      rows={rows}
    />
  );
}

interface TableProps {
  title: string;
  summary: string;
  headings: [name: string, fact: string];
  /** The largest first. */
  rows: Use[];
}

function UseTable({ title, summary, headings, rows }: TableProps): JSX.Element {
  const most = rows[0]?.bytes ?? 0;
  return (
    <section aria-label={title}>
      <h2>
        {title} <span class="muted">{rows.length > 0 ? summary : "none yet"}</span>
      </h2>
      {rows.length > 0 && (
        <table aria-label={title}>
          <thead>
            <tr>
              <th scope="col">{headings[0]}</th>
              <th scope="col" class="number">
                {headings[1]}
              </th>
              <th scope="col" class="number">
                Size
              </th>
              <td class="share" aria-hidden="true" />
              <th scope="col" class="action">
                <span class="spoken">Action</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <UseRow key={row.name} row={row} most={most} />
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

function UseRow({ row, most }: { row: Use; most: number }): JSX.Element {
  const { note, detail, fact, bytes, actions = [] } = row;
  const name = revealHidden(row.name);
  return (
    <tr>
      <th scope="row" class="path">
        {name} {note && <span class="muted">({note})</span>}
        {detail && <div class="muted detail">{revealHidden(detail)}</div>}
      </th>
      <td class="number muted">{fact}</td>
      <td class="number">{formatBytes(bytes)}</td>
      <td class="share" aria-hidden="true">
        <Bar value={bytes} most={most} />
      </td>
      <td class="action">
        {actions.map((action) => (
          <button
            key={action.verb}
            class="link"
            aria-label={`${action.verb} ${name}`}
            onClick={() => tell(action.request)}
          >
            {action.verb}…
          </button>
        ))}
      </td>
    </tr>
  );
}
