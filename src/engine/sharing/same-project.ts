// Keeps two projects from sharing one place on a remote. Copies of a project that have never met share no checkpoint
// and no id, so they are known by a git commit or by their files.
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { comparePaths } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { RemoteSettings } from "../../model/sharing";
import { isContent, type Hash, type Tree } from "../../model/tree";
import { nameSome } from "../../model/wording";
import type { Remote } from "../../remotes/remote";
import { DEFAULT_PROJECT, parseRemoteUrl } from "../../remotes/remote-url";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { decodeTree } from "../../store/encoding/tree-codec";
import type { Engine } from "../engine";
import { RemoteReader } from "./read-back";
import { readEntries, type Listed } from "./remote-format";
import type { SentCheckpoint } from "./sent-checkpoint";

const SAMPLE = { records: 200, folders: 300, files: 32, fileBytes: 256 * 1024 };
/** Projects of one kind share many names, so a name alone counts for this much of a file. */
const SAME_NAME_ONLY = 0.25;
/** Fewer files than this do not outweigh a project's name that the user gave. */
const ENOUGH_FILES = 5;
/** At the top of a folder these say nothing of which project it is. */
const BOILERPLATE = /^(\.|licen[cs]e|copying)/i;

/** `ours` are this folder's checkpoints. It throws REMOTE_UNRELATED, or gives a warning where it is in doubt. */
export async function requireSameProject(
  { store }: Engine,
  { name, url, sameProject }: RemoteSettings,
  { remote, listed }: { remote: Remote; listed: Listed },
  ours: readonly CheckpointRecord[],
  activity: Activity,
): Promise<Warning[]> {
  if (sameProject || listed.size === 0) return [];
  // What merely arrived here, and was never restored or merged, does not make this folder that project.
  const withFiles = ours.filter(({ stats }) => stats.fileCount > 0);
  const savedHere = withFiles.filter(({ arrival }) => !arrival?.sentAs);
  const own = savedHere.length > 0 ? savedHere : withFiles;
  const isTied = ({ id, parent, lineage: { source, merges = [] } }: CheckpointRecord): boolean =>
    [id, parent, source, ...merges].some((each) => each !== null && listed.has(each));
  if (own.length === 0 || own.some(isTied)) return [];

  const theirs: SentCheckpoint[] = [];
  const ids = [...listed.keys()].sort().slice(0, SAMPLE.records);
  await readEntries(remote, listed, { ids, take: (sent) => void theirs.push(sent) }, activity);
  const marks = new Set(own.flatMap(({ tree, git }) => [tree, git.head]).filter((mark) => mark !== null));
  if (theirs.some(({ tree, git }) => marks.has(tree ?? "") || marks.has(git.head ?? ""))) return [];

  const reader = new RemoteReader(remote, activity);
  let unlike: Likeness | undefined;
  for (const their of firstAndLastTrees(theirs))
    for (const our of firstAndLastTrees(own)) {
      const likeness = await compare(store.objects, our, reader, their);
      if (likeness && likeness.alike * 2 >= likeness.files) return [];
      if (likeness && likeness.files > (unlike?.files ?? 0)) unlike = likeness;
    }
  if (!unlike) return [];

  const message = `The remote "${name}" holds the history of another project, with ${nameSome(unlike.names)}: it shares no checkpoint, no git commit and few files with this folder.`;
  const separate = `Remove the remote, and add it again with a \`?project=NAME\` of this project's own in its URL.`;
  if (parseRemoteUrl(url).project !== DEFAULT_PROJECT && unlike.files < ENOUGH_FILES)
    return [
      { code: "REMOTE_UNRELATED", message: `${message.replace("holds", "may hold")} If so: ${separate}` },
    ];
  throw new CheckpointError(
    "REMOTE_UNRELATED",
    message,
    advise`${separate} If it is this project after all, say so with ${{ kind: "acceptRemote", remote: name }}.`,
  );
}

function firstAndLastTrees(checkpoints: readonly { createdAt: string; tree: Hash | null }[]): Hash[] {
  const trees = checkpoints
    .toSorted((a, b) => comparePaths(b.createdAt, a.createdAt))
    .flatMap(({ tree }) => tree ?? []);
  return [...new Set([...trees.slice(0, 1), ...trees.slice(-1)])];
}

interface Likeness {
  /** How many files the smaller of two trees has, and how many of them are much the same in the other. */
  files: number;
  alike: number;
  /** What is at the top of the remote's tree. */
  names: string[];
}

/** `undefined` when a tree is empty or cannot be read, which is no evidence either way. */
async function compare(
  objects: ObjectReader,
  ourRoot: Hash,
  reader: RemoteReader,
  theirRoot: Hash,
): Promise<Likeness | undefined> {
  /** Gives the bytes of the pairs that both sides can read. */
  const readPairs = async (pairs: [Hash, Hash][]): Promise<[Buffer, Buffer][]> => {
    await reader.fetch(
      pairs.map(([, their]) => their),
      "metadata",
    );
    return pairs.flatMap(([our, their]) => {
      const isReadable = objects.holds(our) && reader.source.has(their) && !reader.pieceList(their);
      const read = (): [Buffer, Buffer][] => [[objects.get(our), reader.source.get(their)]];
      return (isReadable && unlessDamaged(read)) || [];
    });
  };
  const readTrees = async (pairs: [Hash, Hash][]): Promise<[Tree, Tree][]> =>
    (await readPairs(pairs)).flatMap(
      ([our, their]) => unlessDamaged((): [Tree, Tree][] => [[decodeTree(our), decodeTree(their)]]) ?? [],
    );

  const [roots] = await readTrees([[ourRoot, theirRoot]]);
  if (!roots) return undefined;
  const [ourTop, theirTop] = [withoutBoilerplate(roots[0]), withoutBoilerplate(roots[1])];
  const files = Math.min(countFiles(ourTop), countFiles(theirTop));
  if (files === 0) return undefined;

  let alike = 0;
  let changed = 0;
  const sample: [Hash, Hash][] = [];
  for (let level: [Tree, Tree][] = [[ourTop, theirTop]], folders = 0; level.length > 0;) {
    const next: [Hash, Hash][] = [];
    for (const [ourTree, theirTree] of level)
      for (const [name, our] of ourTree) {
        const their = theirTree.get(name);
        if (our.kind === "directory" && their?.kind === "directory") {
          // So many folders with the same paths are a likeness in themselves.
          if (our.hash === their.hash || ++folders > SAMPLE.folders) alike += our.fileCount;
          else next.push([our.hash, their.hash]);
        } else if (isContent(our) && isContent(their)) {
          if (our.hash === their.hash) alike++;
          else changed++;
          const isSmall = Math.max(our.size, their.size) <= SAMPLE.fileBytes;
          if (our.hash !== their.hash && isSmall && sample.length < SAMPLE.files)
            sample.push([our.hash, their.hash]);
        }
      }
    level = await readTrees(next);
  }
  const texts = await readPairs(sample);
  const edited = texts.length > 0 ? texts.filter(sharesMostLines).length / texts.length : 0;
  alike += changed * (edited + (1 - edited) * SAME_NAME_ONLY);
  return { files, alike, names: [...theirTop.keys()] };
}

function withoutBoilerplate(tree: Tree): Tree {
  return new Map([...tree].filter(([name, { kind }]) => kind !== "skipped" && !BOILERPLATE.test(name)));
}

function countFiles(tree: Tree): number {
  return [...tree.values()].reduce(
    (sum, entry) => sum + (entry.kind === "directory" ? entry.fileCount : 1),
    0,
  );
}

function sharesMostLines([one, other]: [Buffer, Buffer]): boolean {
  const [ours, theirs] = [linesOf(one), linesOf(other)];
  return [...ours].filter((line) => theirs.has(line)).length * 2 > Math.min(ours.size, theirs.size);
}

/** Without indentation, line ends and byte order marks, and without lines that are only punctuation. */
function linesOf(bytes: Buffer): Set<string> {
  const lines = bytes.toString().split("\n");
  return new Set(lines.map((line) => line.trim()).filter((line) => /[\p{L}\p{N}]/u.test(line)));
}
