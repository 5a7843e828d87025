// Which of the pending changes a keep or an undo is about.
import { waitingIn, type WovenHunk } from "../../history/review/hunks";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { ancestorsOf, Scope } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { PendingHunk } from "../../model/review";
import { nameSome } from "../../model/wording";
import type { CatalogQueries } from "../../store/catalog/queries";
import type { Engine } from "../engine";
import { resolveTurn } from "../lookup/turn-record";
import type { FollowedFile, Pending } from "../view/pending/pending";

export interface Chosen {
  files: { file: FollowedFile; hunks: WovenHunk[] }[];
  /** The id of the turn that was named. */
  turn: string | undefined;
}

const LOOK = { kind: "review" } as const;

export function choose(
  engine: Engine,
  catalog: CatalogQueries,
  pending: Pending,
  input: Pick<ParsedInputOf<"keepChanges">, "hunks" | "paths" | "turn">,
): Chosen {
  const turn = input.turn === undefined ? undefined : resolveTurn(engine, catalog, input.turn).turn.id;
  const waiting = new Set(pending.files.flatMap((file) => file.waiting?.hunks.map(({ id }) => id) ?? []));
  const gone = input.hunks?.filter((id) => !waiting.has(id)) ?? [];
  if (gone.length > 0)
    throw new CheckpointError(
      "PLAN_CHANGED",
      `${gone.length === 1 ? `The hunk ${gone[0]} does` : `${gone.length} hunks do`} not wait for review now: changed since, or already kept, undone or committed.`,
      advise`Nothing was done. ${LOOK} shows what waits.`,
      { hunks: gone },
    );
  const isIn = (scope: Scope, { waiting }: FollowedFile): boolean =>
    !!waiting && (scope.contains(waiting.path) || scope.contains(waiting.from ?? waiting.path));
  const names = pending.files.flatMap(({ waiting }) =>
    waiting ? [waiting.path, waiting.from ?? waiting.path] : [],
  );
  const places = new Set(names.flatMap((name) => [name, ...ancestorsOf(name)]));
  const unmatched = input.paths.filter((path) => !places.has(path) && !new Scope([path]).isEverything);
  if (unmatched.length > 0)
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `Nothing waits for review in ${nameSome(unmatched)}.`,
      advise`Nothing was done. Check the spelling: ${LOOK} shows what waits.`,
    );

  const [scope, ids] = [new Scope(input.paths), input.hunks && new Set(input.hunks)];
  const isChosen = ({ id, turns }: PendingHunk): boolean =>
    (ids?.has(id) ?? true) && (turn === undefined || turns.includes(turn));
  const files = pending.files
    .filter((file) => isIn(scope, file) && file.waiting?.hunks.some(isChosen))
    .map((file) => ({ file, hunks: waitingIn(file.weaver.weave(), false)?.hunks.filter(isChosen) ?? [] }));
  if (files.length === 0 && (turn !== undefined || (!!ids?.size && !scope.isEverything)))
    throw nothingWaits(
      turn === undefined ? "That hunk is in another file." : "Nothing of that turn waits for review.",
    );
  return { files, turn };
}

export function nothingWaits(message = "Nothing waits for review."): CheckpointError {
  return new CheckpointError("NOTHING_TO_DO", message, advise`${LOOK} shows what agents have changed.`);
}
