// A project folder and its history on some disk, with a record of what its user has been promised.
import { join } from "node:path";
import type { FileSystem } from "../../../src/model/file-system";
import type { InputOf, OperationName } from "../../../src/model/operations";
import { LocalClient, type LocalOptions } from "../../../src/service/clients/local-client";
import { snapshotOn, writeFiles, type Files, type Snapshot } from "./files";

export class Machine {
  /** Each checkpoint that a caller was told of, with what it must hold. */
  acknowledged = new Map<string, Snapshot>();
  /** Paths in the folder that no checkpoint should hold. */
  ignored: string[] = [];
  /** Paths whose contents any checkpoint may have lost, on purpose. */
  forgotten: string[] = [];
  options: Partial<LocalOptions> = {};
  folder: string;

  constructor(
    readonly fs: FileSystem,
    readonly root = "/machine",
  ) {
    this.folder = join(root, "project");
  }

  /** The same promises, to be kept by another disk. */
  on(fs: FileSystem) {
    const { acknowledged, ignored, forgotten, options, folder } = this;
    return Object.assign(new Machine(fs, this.root), {
      acknowledged: new Map(acknowledged),
      ignored,
      forgotten,
      options,
      folder,
    });
  }

  connect(fs = this.fs) {
    const environment = {
      HOME: join(this.root, "home"),
      CHECKPOINT_HOME: join(this.root, "data/checkpoint"),
      GIT_CONFIG_NOSYSTEM: "1",
    };
    return new LocalClient({ fs, folder: this.folder, environment, onNotice: () => {}, ...this.options });
  }

  /** Runs `use` as a new process would. */
  async withClient<T>(use: (client: LocalClient) => Promise<T>) {
    const client = this.connect();
    try {
      return await use(client);
    } finally {
      await client.close();
    }
  }

  call<Name extends OperationName>(name: Name, input: InputOf<Name> = {} as InputOf<Name>) {
    return this.withClient((client) => client.call(name, input));
  }

  write(files: Files) {
    writeFiles(this.fs, this.folder, files);
  }

  snapshot() {
    return snapshotOn(this.fs, this.folder);
  }

  async save(files: Files = {}, client?: LocalClient): Promise<string> {
    if (!client) return this.withClient((fresh) => this.save(files, fresh));
    this.write(files);
    const { checkpoint } = await client.call("save", {});
    this.acknowledged.set(checkpoint.id, without(this.snapshot(), this.ignored));
    return checkpoint.id;
  }

  get storePath() {
    return this.connect().registry.find(this.folder)?.store;
  }
}

export function without(snapshot: Snapshot, paths: string[]): Snapshot {
  const isLeftOut = (path: string) => paths.some((each) => `${path}/`.startsWith(`${each}/`));
  return Object.fromEntries(Object.entries(snapshot).filter(([path]) => !isLeftOut(path)));
}
