// Which of an agent's changes to ignored files an undo takes back without being asked to.
import type { Actor } from "../../model/agents";
import type { Change } from "../../model/checkpoint";

/** Marks the change of an ignored file by a tool that named it. */
export function asEditTools(actor: Actor, { ignored }: Change): Actor {
  return ignored && actor.kind === "agent" ? { ...actor, byEditTool: true } : actor;
}

/**
 * A command changes ignored files in passing, as a test does a database, and a program of the user's may have written
 * them meanwhile. So a file's changes go back only if one of them was by an edit tool, or removed it.
 */
export function goesBackUnasked(changes: readonly Change[]): (change: Change) => boolean {
  const paths = new Set(
    changes.flatMap(({ path, from, kind, actor, ignored }) => {
      const isMeant =
        kind === "deleted" || kind === "renamed" || (actor?.kind === "agent" && actor.byEditTool);
      return isMeant || !ignored ? [path, from ?? path] : [];
    }),
  );
  return ({ path }) => paths.has(path);
}
