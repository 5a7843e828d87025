// Where a hook's caller is at work, and which folders that makes it about.
import { isAbsolute } from "node:path";
import type { AgentName } from "../../model/agents";
import { locateAgentFolder } from "../../service/stores/agent-folder";
import type { Payload } from "./payload";
import { DIALECTS } from "./dialects";

const MAX_ROOTS = 20;

export class Whereabouts {
  /** Absolute. Relative paths in the payload start here. */
  readonly directory: string;
  private readonly isReported: boolean;
  private readonly projects: string[];

  constructor(
    agent: AgentName | undefined,
    payload: Payload,
    private readonly environment: NodeJS.ProcessEnv,
  ) {
    const dialect = agent && DIALECTS[agent];
    const variable = dialect?.projectVariable;
    const roots = absolute(dialect?.roots?.(payload, environment) ?? []).slice(0, MAX_ROOTS);
    this.projects = roots.length > 0 ? roots : absolute([variable && environment[variable]]);
    const [reported = this.projects[0]] = absolute([payload.string("cwd")]);
    this.isReported = reported !== undefined;
    // The process's own directory proves little: Cursor runs a user's hooks from its settings folder.
    this.directory = reported ?? process.cwd();
  }

  /** Where no project is named, only the opening of a session or a turn may start to protect a folder. */
  folders(isOpening: boolean): string[] {
    const { directory, environment } = this;
    const mayStart = isOpening && this.isReported;
    const projects = this.projects.length > 0 ? this.projects : [undefined];
    const found = projects.map((project) => locateAgentFolder({ directory, project, mayStart, environment }));
    return [...new Set(found)].filter((folder) => folder !== undefined);
  }

  /** The same for where the agent was started. None if it does not say. */
  startingFolders(): string[] {
    const { environment } = this;
    return this.projects.flatMap(
      (project) => locateAgentFolder({ directory: project, project, mayStart: false, environment }) ?? [],
    );
  }
}

function absolute(paths: (string | undefined)[]): string[] {
  return paths.filter((path): path is string => path !== undefined && isAbsolute(path));
}
