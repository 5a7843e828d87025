import { quoteWords } from "./command-text";
import { type SimpleCommand, splitShellLine, withoutHereDocuments } from "./shell-line";

export interface Invocation extends SimpleCommand {
  /** The command as typed, then with each wrapper taken off: "sudo npx jest", "npx jest", "jest". */
  forms: string[];
  /** The words of the last of those. */
  lastWords: string[];
  isNegated: boolean;
}

const MAX_LENGTH = 8000;
const MAX_LENGTH_WITH_HERE_DOCUMENTS = 1_000_000;
const MAX_WRAPPERS = 12;
const MAX_SHELLS = 4;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;

interface Wrapper {
  /** Matches its one, two or three leading words. */
  name: RegExp;
  /** Its options that are followed by a value. */
  valued?: RegExp;
  /** How many words of its own follow the options. */
  operands?: number;
}

const WRAPPERS: Wrapper[] = [
  { name: /^(!|\{|if|then|elif|else|while|until|do|exec|nohup|call|cross-env|corepack|winpty)$/ },
  { name: /^(sudo|doas)$/, valued: /^(-[ugCDhp]|--user|--group)$/ },
  { name: /^(env|time|nice|command|xvfb-run|dotenv|nyc|c8)$/, valued: /^(-[uCnfoe]|--unset|--chdir)$/ },
  { name: /^timeout$/, valued: /^-[sk]$/, operands: 1 },
  { name: /^xargs$/, valued: /^-[InPLd]$/ },
  {
    name: /^(npx|pnpx|bunx|uvx|(npm|pnpm|yarn|bun) (exec|dlx|x))$/,
    valued: /^(-p|--package|--from|--with)$/,
  },
  {
    name: /^((uv|poetry|pipenv|pdm|hatch|rye|pipx|conda|coverage) run|(bundle|composer) exec)$/,
    valued: /^(-[np]|--(with|python|project|directory|extra|group|package|name))$/,
  },
  {
    name: /^(docker compose|docker-compose|docker) (exec|run)$/,
    valued: /^(-[euwvp]|--(env|user|workdir|volume|name))$/,
    operands: 1,
  },
  { name: /^yarn workspace$/, operands: 1 },
  { name: /^(python[\d.]*|py|php|ruby|(ba|z|da|k)?sh|yarn|pnpm)$/, valued: /^-[WXd]$/ },
];

/** Options that come between these programs and their subcommand, and are followed by a value. */
const LEADING_OPTIONS = new Map([
  ["git", /^(-[Cc]|--git-dir|--work-tree)$/],
  ["npm", /^(-w|--workspace|--prefix)$/],
  ["pnpm", /^(-[CF]|--filter|--dir)$/],
  ["yarn", /^--cwd$/],
  ["bun", /^(--cwd|--filter)$/],
  ["make", /^-[Cf]$/],
  ["go", /^-C$/],
  ["cargo", /^-[CZ]$/],
  ["alembic", /^(-[cnx]|--config)$/],
]);

/** A string is a shell line, and an array is a program with its arguments. `read` is as much of it as was read. */
export function invocationsIn(command: string | readonly string[]): {
  invocations: Invocation[];
  read: string;
  isCut: boolean;
} {
  const whole = typeof command === "string" ? command : quoteWords(command);
  const line = withoutHereDocuments(whole.slice(0, MAX_LENGTH_WITH_HERE_DOCUMENTS));
  const read = line.slice(0, MAX_LENGTH);
  const isCut = line.length > MAX_LENGTH || whole.length > MAX_LENGTH_WITH_HERE_DOCUMENTS;
  const invocations = invocationsOf(
    typeof command === "string" || isCut
      ? splitShellLine(read)
      : [{ words: [...command], then: null, isCaptured: false }],
  );
  return { invocations, read, isCut };
}

/** Every program that these commands start, those in `sh -c` scripts included. */
function invocationsOf(commands: readonly SimpleCommand[], depth = 0): Invocation[] {
  return commands.flatMap((command, at) => {
    const { words, then, isCaptured, scope = "" } = command;
    const forms: string[] = [];
    let lastWords = words;
    const isNegated = words[0] === "!";
    for (let rest = words; rest.length > 0 && forms.length < MAX_WRAPPERS; rest = unwrapOnce(rest)) {
      forms.push(formOf(rest));
      lastWords = rest;
      const script = depth < MAX_SHELLS ? scriptOf(rest) : undefined;
      if (script === undefined) continue;
      return invocationsOf(splitShellLine(withoutHereDocuments(script)), depth + 1).map((inner) => ({
        ...inner,
        scope: `${scope}/sh${at}${inner.scope ?? ""}`,
        then: inner.then ?? then,
        isCaptured: inner.isCaptured || isCaptured,
        isNegated: inner.isNegated || isNegated,
      }));
    }
    return [{ ...command, forms, lastWords, isNegated }];
  });
}

/** Words joined by spaces. A space within a word is hidden, so that a message cannot pass for options. */
export function formOf([program = "", ...args]: readonly string[]): string {
  return [programName(program), ...args].map((word) => word.replace(/\s/g, "_")).join(" ");
}

function programName(word: string): string {
  if (ASSIGNMENT.test(word)) return word;
  const name = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1);
  return name.toLowerCase().replace(/\.(exe|cmd|bat|ps1)$|(?<=.)@[\w.^~-]+$/, "");
}

function scriptOf([program = "", ...args]: readonly string[]): string | undefined {
  const name = programName(program);
  const isPosix = /^((ba|z|da|k|a)?sh|fish)$/.test(name);
  if (!isPosix && !/^(cmd|pwsh|powershell)$/.test(name)) return undefined;
  const flag = args.findIndex((word) =>
    (isPosix ? /^-(?=[a-z]*c)[a-z]+$/ : /^(\/[ck]|-c|-command)$/i).test(word),
  );
  if (flag === -1) return undefined;
  return isPosix ? args[flag + 1] : args.slice(flag + 1).join(" ");
}

/** Empty when there is nothing more to take off. */
function unwrapOnce(words: readonly string[]): string[] {
  const [program = "", ...args] = words;
  if (ASSIGNMENT.test(program)) {
    const start = words.findIndex((word) => !ASSIGNMENT.test(word));
    return start === -1 ? [] : words.slice(start);
  }
  const name = programName(program);
  if (name === "command" && /^-v$/i.test(args[0] ?? "")) return [];
  if (name === "find")
    return words.slice(words.findIndex((word) => /^-exec(dir)?$/.test(word)) + 1 || words.length);
  const leading = LEADING_OPTIONS.get(name);
  if (leading && /^[-+]/.test(args[0] ?? "")) return [program, ...afterOptions(args, leading)];
  for (const length of [3, 2, 1]) {
    const start = formOf(words.slice(0, length));
    const wrapper = WRAPPERS.find((candidate) => candidate.name.test(start));
    if (wrapper) return afterOptions(words.slice(length), wrapper.valued).slice(wrapper.operands);
  }
  return [];
}

function afterOptions(words: readonly string[], valued: RegExp | undefined): string[] {
  let position = 0;
  while (/^[-+]/.test(words[position] ?? "")) position += valued?.test(words[position] ?? "") ? 2 : 1;
  return words.slice(position);
}
