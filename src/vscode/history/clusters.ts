// Which checkpoints share one row: those of an agent's turn, of a rebase, and of a write to the folder.
import { totalChanges, type Checkpoint } from "../../model/checkpoint";

/** Newest first. */
export type Checkpoints = [Checkpoint, ...Checkpoint[]];

export interface Cluster {
  kind: "turn" | "rebase" | "write" | "plain";
  checkpoints: Checkpoints;
}

/** A cluster stands where its newest checkpoint does. */
export function cluster(history: readonly Checkpoint[]): Cluster[] {
  const clusters: Cluster[] = [];
  const turns = new Map<string, Cluster>();
  let rebase: Cluster | undefined;
  const join = (known: Cluster | undefined, kind: Cluster["kind"], checkpoint: Checkpoint): Cluster => {
    const joined = known ?? { kind, checkpoints: [checkpoint] };
    if (known) known.checkpoints.push(checkpoint);
    else clusters.push(joined);
    return joined;
  };
  for (const checkpoint of history) {
    const { turn, isRebase, pinned, type } = checkpoint;
    if (!isRebase) rebase = undefined;
    const isUsers = pinned || type === "user" || type === "restore";
    if (turn) turns.set(turn.id, join(turns.get(turn.id), "turn", checkpoint));
    else if (isRebase && !isUsers) rebase = join(rebase, "rebase", checkpoint);
    else if (type === "restore") join(undefined, "write", checkpoint);
    else join(writeAround(checkpoint, clusters.at(-1)), "plain", checkpoint);
  }
  return clusters;
}

/** A safety checkpoint goes inside its write's row, unless it caught changes or the user has marked it. */
function writeAround(
  { id, type, pinned, check, counts }: Checkpoint,
  newer: Cluster | undefined,
): Cluster | undefined {
  const isItsSafety = type === "safety" && newer?.kind === "write" && newer.checkpoints[0].parent === id;
  return isItsSafety && !pinned && !check && totalChanges(counts) === 0 ? newer : undefined;
}

/** Whether a turn or a rebase that shows among the first `length` may go on past the end of `history`. */
export function isCutShort(history: readonly Checkpoint[], length: number): boolean {
  const shown = new Set(history.slice(0, length));
  return cluster(history).some(
    ({ kind, checkpoints }) =>
      shown.has(checkpoints[0]) &&
      (kind === "turn"
        ? !checkpoints.some(({ turn }) => turn?.role === "start")
        : kind === "rebase" && checkpoints.at(-1) === history.at(-1)),
  );
}

/** The id of the state that the oldest of them began from. */
export function idBefore(checkpoints: Checkpoints): string {
  const { id, parent, turn } = checkpoints.at(-1) ?? checkpoints[0];
  return turn?.role === "start" ? id : (parent ?? id);
}
