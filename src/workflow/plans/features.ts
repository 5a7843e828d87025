import { join } from "node:path";
import { findNodeAtLocation, type ParseError, parseTree } from "jsonc-parser";
import type { FileSystem } from "../../model/file-system";
import { comparePaths } from "../../model/paths";
import type { ProjectPlan } from "../../model/workflow";
import { pathWithin, readingPath, readProjectFile, refuseFile } from "../definition/project-file";
import { type Dialect, KIRO, OPENSPEC, PLAIN } from "./task-list";

export type Environment = Readonly<Record<string, string | undefined>>;

interface Framework {
  source: ProjectPlan["source"];
  /** The directory that shows that a project uses it. */
  marker: string;
  /** The directory that holds a directory for each feature. */
  features: string;
  specs: string[];
  design: string;
  dialect: Dialect;
}

const SPEC_KIT: Framework = {
  source: "spec-kit",
  marker: ".specify",
  features: "specs",
  specs: ["spec.md"],
  design: "plan.md",
  dialect: PLAIN,
};

export const FRAMEWORKS: readonly Framework[] = [
  SPEC_KIT,
  {
    source: "kiro",
    marker: ".kiro",
    features: ".kiro/specs",
    specs: ["requirements.md", "bugfix.md"],
    design: "design.md",
    dialect: KIRO,
  },
  {
    source: "openspec",
    marker: "openspec",
    features: "openspec/changes",
    specs: ["proposal.md"],
    design: "design.md",
    dialect: OPENSPEC,
  },
];

const POINTER_FILE = ".specify/feature.json";
const MAX_POINTER_LENGTH = 4096;

/** Paths are relative to the folder. */
export interface Feature {
  framework: Framework;
  path: string;
  spec: string | undefined;
  design: string | undefined;
  tasks: string | undefined;
  /** Those of the three that exist, and the file that pointed here. */
  files: string[];
  modifiedMs: number;
}

/** The feature that the project points at, else the one whose files changed last. */
export function activeFeature(fs: FileSystem, folder: string, environment: Environment): Feature | undefined {
  const used = FRAMEWORKS.filter(({ marker }) =>
    readingPath(marker, () => fs.stat(join(folder, marker)))?.isDirectory(),
  );
  const pointed = used.includes(SPEC_KIT) ? pointedFeature(fs, folder, environment) : undefined;
  if (pointed) return pointed;
  const features = used.flatMap((framework) =>
    namesIn(fs, folder, framework.features)
      .filter((name) => !name.startsWith(".") && name.toLowerCase() !== "archive")
      .flatMap((name) => featureAt(fs, folder, framework, `${framework.features}/${name}`) ?? []),
  );
  return features.sort((a, b) => b.modifiedMs - a.modifiedMs || comparePaths(b.path, a.path))[0];
}

/** A pointer often outlives its feature, or was meant for another folder. Then it points at nothing. */
function pointedFeature(fs: FileSystem, folder: string, environment: Environment): Feature | undefined {
  const follow = (pointer: string | undefined): Feature | undefined => {
    const path = pointer && !pointer.includes("\0") && pathWithin(folder, pointer.replaceAll("\\", "/"));
    return path ? featureAt(fs, folder, SPEC_KIT, path) : undefined;
  };
  const chosen = follow(environment.SPECIFY_FEATURE_DIRECTORY);
  if (chosen) return chosen;
  const feature = follow(readPointer(fs, folder));
  return feature && { ...feature, files: [POINTER_FILE, ...feature.files] };
}

function readPointer(fs: FileSystem, folder: string): string | undefined {
  const text = readProjectFile(fs, folder, POINTER_FILE)?.text ?? "";
  const errors: ParseError[] = [];
  const root = parseTree(text.slice(0, MAX_POINTER_LENGTH), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  const node = root && findNodeAtLocation(root, ["feature_directory"]);
  if (node?.type === "string") return String(node.value);
  if (errors.length === 0) return undefined;
  throw refuseFile(
    POINTER_FILE,
    "is not valid JSON",
    'Write it like {"feature_directory": "specs/001-login"}, or remove it.',
  );
}

function featureAt(fs: FileSystem, folder: string, framework: Framework, path: string): Feature | undefined {
  const names = namesIn(fs, folder, path);
  const find = (wanted: string): string | undefined => {
    const name = names.includes(wanted) ? wanted : names.find((other) => other.toLowerCase() === wanted);
    return name && `${path}/${name}`;
  };
  const spec = framework.specs.map(find).find(Boolean);
  const design = find(framework.design);
  const tasks = find("tasks.md");
  const files = [spec, design, tasks].filter((file) => file !== undefined);
  if (files.length === 0) return undefined;
  const times = files.map((file) => readingPath(file, () => fs.stat(join(folder, file)))?.mtimeMs ?? 0);
  return { framework, path, spec, design, tasks, files, modifiedMs: Math.max(...times) };
}

function namesIn(fs: FileSystem, folder: string, path: string): string[] {
  return readingPath(path, () => fs.readdir(join(folder, path))) ?? [];
}
