// Where the programs of a command line run, and which paths they may write or remove. It reads only the text, so it
// knows nothing of what a script does.
import { isAbsolute, resolve } from "node:path";
import { invocationsIn, type Invocation } from "./unwrap";

/** Paths are absolute. In them, `*` stands for a wildcard, or for a variable whose value is not known. */
export interface Reach {
  /** Where it runs. There are several in a loop, and none if that is not known. */
  directories: string[];
  /** It may write anywhere in the folder that it runs in. */
  writesWhereItRuns: boolean;
  /** Other paths that it may write. */
  paths: string[];
  /** The directories that it may remove, with all that is in them. */
  removes: string[];
  /** It may remove a worktree that it does not name. */
  removesAny: boolean;
  /** For `git worktree add` and `remove`: the worktree as it was typed, and the paths that this may mean. */
  worktree?: { action: "add" | "remove"; typed: string; paths: string[] };
}

const MAX_VALUES = 32;
const READS =
  /^(cd|pushd|popd|set-location|pwd|ls|tree|cat|head|tail|less|nl|wc|e?grep|rg|ag|fd|diff|cmp|stat|file|du|echo|printf|test|\[\[?|true|false|sleep|wait|exit|set|export|read|for|(do|then|else|if|\{)$|done|fi|\}|cut|tr|uniq|jq|which|basename|dirname|realpath|sed(?!.* (-[a-z]*i|--in-place))|find(?!.* -(delete|exec|ok|fprint))|git (status|log|diff|show|blame|grep|ls-files|rev-parse|merge-base|worktree list)|\w+=\S*)( |$)/;
/** These write only the files that they are given. */
const FILE_TOOLS = /^(g?sed|perl -\w*i\S*|tee|touch|mkdir|rm|rmdir|mv|chmod|truncate)( |$)/;
const COPIES = /^(cp|rsync|ln|install)( |$)(?!.*(-t |--target-directory))/;
const REMOVES = /^(rm|rmdir|rd|del|rimraf|trash\S*|remove-item|find|rsync(?=.* --delete))( |$)/;
const DIRECTORY_OPTION = /^(-C|--(prefix|cwd|dir|directory|chdir|work-tree))$/;
const TAKES_DIRECTORY = /^(git|npm|pnpm|yarn|bun|g?make|go|cargo|uv|poetry|env|ninja|tar)( |$)/;
/** Such as `npm run worktree:clean` or `./remove-worktree.sh`. */
const TIDIES_WORKTREES =
  /^(?=.*(?<![a-z./])(worktrees?|wt)(?![a-z/]))(?=.*(?<![a-z])(remove|rm|clean\w*|delete)(?![a-z]))/i;

/** One for each of `invocationsIn(command)`, and one more for the rest of a command that is too long to read. */
export function reachOf(
  command: string | readonly string[],
  directory: string,
  environment: Readonly<Record<string, string | undefined>>,
): Reach[] {
  const { invocations, isCut } = invocationsIn(command);
  const speaksOfWorktrees = invocations.some(({ forms }) => /worktree/i.test(forms[0] ?? ""));
  const variables = new Map<string, string[]>();
  /** By subshell. Each starts where its parent is. */
  const places = new Map([["", { now: [directory], before: [directory] }]]);
  const placeIn = (scope: string): { now: string[]; before: string[] } =>
    places.get(scope) ?? placeIn(scope.slice(0, scope.lastIndexOf("/")));

  const reaches = invocations.map((invocation): Reach => {
    const { words, forms, scope = "", writesTo = [] } = invocation;
    const place = placeIn(scope);
    const form = forms.at(-1) ?? "";
    const valuesOf = (word: string): string[] =>
      expand(word, (name) =>
        name === "PWD" ? place.now : (variables.get(name) ?? [environment[name] ?? "*"]),
      );
    /** A word that begins with an unknown variable can be any path. */
    const pathsOf = (word: string, from: string[]): string[] =>
      valuesOf(word)
        .filter(
          (value) =>
            value !== "" && !value.includes("\0") && !(word.startsWith("$") && value.startsWith("*")),
        )
        .flatMap((value) => (isAbsolute(value) ? resolve(value) : from.map((each) => resolve(each, value))))
        .slice(0, MAX_VALUES);

    const [program = "", ...args] = invocation.lastWords;
    for (const word of words) {
      const [, name, value = ""] = /^(\w+)=(.*)$/s.exec(word) ?? [];
      if (name) variables.set(name, valuesOf(value));
    }
    if (program === "for" && args[0]) variables.set(args[0], args.slice(2).flatMap(valuesOf));
    const operands = args
      .filter((word) => !word.startsWith("-") || word.includes("="))
      .map((word) => word.replace(/^-[\w-]+=/, ""));
    if (/^(cd|pushd|popd|set-location)( |$)/.test(form)) {
      const isBack = program === "popd" || args[0] === "-";
      places.set(scope, {
        now: isBack ? place.before : pathsOf(operands[0] ?? "~", place.now),
        before: place.now,
      });
    }

    const directories = directoryOptions(invocation).reduce((from, word) => pathsOf(word, from), place.now);
    const named = (some: string[]): string[] => some.flatMap((word) => pathsOf(word, directories));
    const reach: Reach = {
      directories,
      writesWhereItRuns: false,
      paths: writesTo.flatMap((word) => pathsOf(word, place.now)),
      removes: [],
      removesAny: false,
    };
    if (READS.test(form)) return reach;

    const isUnsure = (some: string[]): boolean =>
      some.length === 0 || some.some((word) => named([word]).length === 0);
    const isFed = forms.some((each) => /^(xargs|find) /.test(each));
    const [, action] = /^git worktree (add|remove)( |$)/.exec(form) ?? [];
    if (action === "add" || action === "remove") {
      const [typed = ""] = args
        .slice(2)
        .filter((word, at, all) => !word.startsWith("-") && !/^(-[bB]|--reason)$/.test(all[at - 1] ?? ""));
      const paths = named([typed]);
      return {
        ...reach,
        writesWhereItRuns: true,
        worktree: {
          action,
          typed: valuesOf(typed).length === 1 && paths.length > 0 ? (valuesOf(typed)[0] ?? typed) : typed,
          paths,
        },
        removes: action === "remove" ? paths : [],
        removesAny: action === "remove" && (isFed || paths.length === 0),
      };
    }
    if (form.startsWith("git "))
      return {
        ...reach,
        writesWhereItRuns: true,
        removes: /^git clean( |$)/.test(form) ? directories.map((each) => resolve(each, "*")) : [],
        // An alias or an extension, such as `git wt rm`.
        removesAny: TIDIES_WORKTREES.test(form.split(" ", 3).join(" ")),
      };

    // The first operand of these is a script or a mode, and no file.
    const files = /^(g?sed|perl|chmod) /.test(form)
      ? operands.slice(1)
      : COPIES.test(form)
        ? operands.slice(-1)
        : operands;
    const isFileTool = FILE_TOOLS.test(form) || COPIES.test(form);
    const removes = REMOVES.test(form);
    // What `find` is given comes before the program that it runs.
    const searched = forms[0]?.startsWith("find ")
      ? words.slice(
          1,
          words.findIndex((word) => word.startsWith("-")),
        )
      : undefined;
    return {
      ...reach,
      writesWhereItRuns: !isFileTool || isFed || isUnsure(files),
      paths: [...reach.paths, ...named(searched ?? files)],
      removes: removes ? named(searched ?? files) : [],
      removesAny: removes
        ? speaksOfWorktrees && (isUnsure(files) || (isFed && !searched))
        : TIDIES_WORKTREES.test(form.replace(/ \S*\//g, " ")),
    };
  });
  if (!isCut) return reaches;
  const removesAny = /worktree\s+remove/.test([command].flat().join(" "));
  return [...reaches, { directories: [], writesWhereItRuns: true, paths: [], removes: [], removesAny }];
}

/** The values of `git -C DIR`, `npm --prefix DIR` and the like, in order. */
function directoryOptions({ words, forms }: Invocation): string[] {
  if (!forms.some((form) => TAKES_DIRECTORY.test(form))) return [];
  // After git's subcommand, -C means other things.
  const isGit = forms.at(-1)?.startsWith("git ") === true;
  const subcommand = forms.at(-1)?.split(" ")[1] ?? "";
  const end = isGit ? words.findIndex((word, at) => word === subcommand && words[at - 1] !== "-C") : -1;
  return words.slice(0, end === -1 ? undefined : end).flatMap((word, at) => {
    const [option = "", value = words[at + 1]] = word.split(/=(.*)/s);
    return DIRECTORY_OPTION.test(option) && value !== undefined ? value : [];
  });
}

/** The parser leaves `$NAME`, `$_{NAME}` for a name in braces, and a lone `$` where a command's output goes. */
function expand(word: string, lookUp: (name: string) => string[]): string[] {
  const parts = word.replace(/^~(?=\/|$)/, "$_{HOME}").split(/(\$_\{[^}]*\}|\$\w*)/);
  return parts.reduce<string[]>(
    (values, part, at) => {
      const endings =
        at % 2 === 0
          ? [part.replace(/\?|\[[^\]]*\]|\{[^}]*,[^}]*\}/g, "*")]
          : lookUp(part.replace(/^\$(_\{)?|\}$/g, ""));
      return values.flatMap((value) => endings.map((ending) => value + ending)).slice(0, MAX_VALUES);
    },
    [""],
  );
}
