// Whether a ref, a detached HEAD or a staged file can give way without losing anything for good.
import type { ObjectFacts } from "../../history/git-replay";
import { blobsOf, readablePath, tipsOf, type RepositoryState } from "../../model/git-state";
import { readGitObjects, type StoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import type { MissingObjects } from "../../workspace/git/missing-objects";
import type { PlacedObject, Plumbing } from "../../workspace/git/plumbing";

/** `current` is what the safety checkpoint holds, and `after` is git as the write would leave it. */
export function savedIn(
  plumbing: Plumbing,
  objects: ObjectReader,
  current: StoredGitState,
  { after, missing }: { after: RepositoryState; missing: MissingObjects },
): ObjectFacts["isSaved"] {
  const { repository, gaps } = current;
  const lists = current.objects.map((list) => unlessDamaged(() => readGitObjects(objects, list)));
  const stored = new Map(lists.flatMap((list) => list ?? []).map(({ id, hash }) => [id, hash]));
  // Then a remote has each object that is not listed.
  const isComplete = gaps.length === 0 && !lists.includes(undefined);
  const isKept = ({ id }: PlacedObject): boolean => {
    const hash = stored.get(id);
    return hash ? objects.isIntact(hash) : isComplete;
  };
  const tips = new Set(tipsOf(repository));
  const staged = new Map(
    repository.staged.flatMap((each) => blobsOf(each).map((id) => [id, readablePath(each.path)] as const)),
  );
  const staying = [...new Set([...plumbing.present(tipsOf(after)), ...missing.footingOf(tipsOf(after))])];
  const dependentsOf = (id: string): PlacedObject[] => {
    if (tips.has(id)) return plumbing.reachedOnlyFrom(id, staying);
    // Any other id is one that a revert of several steps only passes through.
    return staged.has(id) ? [{ id, path: staged.get(id) }] : [];
  };
  const answers = new Map<string, boolean>();
  return (id) => {
    // A file of the work tree either stays, or is in the safety checkpoint.
    const answer =
      answers.get(id) ?? plumbing.areInWorkTree(dependentsOf(id).filter((each) => !isKept(each)));
    answers.set(id, answer);
    return answer;
  };
}
