// The real engine, in this process, on a scratch folder.
import type { FileSystem } from "../../src/model/file-system";
import type { InputOf, OperationName } from "../../src/model/operations";
import { LocalClient, type LocalOptions } from "../../src/service/clients/local-client";
import { Scratch, type Declared } from "./scratch";

export class Session extends Scratch {
  readonly notices: string[] = [];
  private readonly clients: LocalClient[] = [];
  client = this.connect();

  /** Another engine on the same store, with nothing in memory, as a second process would have. */
  connect(options: Partial<LocalOptions> = {}) {
    const onNotice = (message: string) => void this.notices.push(message);
    const client = new LocalClient({ folder: this.folder, environment: this.env, onNotice, ...options });
    this.clients.push(client);
    return client;
  }

  async restart(fs?: FileSystem) {
    await this.client.close();
    this.client = this.connect({ fs });
  }

  call<Name extends OperationName>(name: Name, input: InputOf<Name> = {} as InputOf<Name>) {
    return this.client.call(name, input);
  }

  async save(label?: string) {
    return (await this.call("save", { label })).checkpoint;
  }

  async storePath() {
    return (await this.call("overview")).store;
  }

  async end() {
    for (const client of this.clients) await client.close();
    this.dispose();
  }
}

/** Call once in a `describe`: gives a function that opens sessions, removed after each test. */
export function useEngine() {
  const made: Session[] = [];
  afterEach(async () => {
    for (const session of made.splice(0)) await session.end();
  });
  return (files: Record<string, Declared> = {}) => {
    const session = new Session(files);
    made.push(session);
    return session;
  };
}

/** Changes or skipped paths as short strings, for comparing whole lists. */
export function summarize(items: { path: string; kind?: string; reason?: string }[]) {
  return items.map(({ path, kind, reason }) => `${kind ?? reason} ${path}`);
}
