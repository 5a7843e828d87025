import pLimit from "p-limit";
import type { CallOptions } from "../../model/activity";
import { messageOf } from "../../model/errors";
import { operations, type InputOf, type OperationName, type OutputOf } from "../../model/operations";
import { Automation } from "../automation/automation";
import type { Watch } from "../automation/directory-watches";
import { Mirrors } from "../automation/mirrors";
import type { FolderClient } from "../client";
import { LocalClient, type LocalOptions } from "../clients/local-client";
import { requireOutside } from "../stores/places";
import { engineStopped } from "../socket/rpc";
import { SocketListener } from "../socket/listener";
import { RANKS, engineAddress, type EngineRole } from "../socket/protocol";
import { gitStampOf, POLL_MS, stampOf } from "../clients/store-stamp";

const POLLS_BETWEEN_LISTENS = 10;
const POLLS_BETWEEN_GIT_CHECKS = 2;
const QUIET_BEFORE_CACHES_MS = 2000;
/** Writing large caches holds the engine up, so they get at most this share of its time. */
const REST_PER_CACHE_MS = 200;

export interface WarmOptions extends LocalOptions {
  /** The history or the state of protection changed, through this process or any other, or git's HEAD moved. */
  onChange: () => void;
  /** By default an editor's. Any other stands by while another has the socket, and a hook's takes no checkpoint unasked. */
  role?: EngineRole;
  /** In place of `fs.watch`. */
  watch?: Watch;
}

/**
 * An engine that stays open: it keeps its caches, answers on the socket, notices other processes' writes and
 * takes the automatic checkpoints.
 */
export class WarmEngine implements FolderClient {
  readonly folder: string;
  readonly local: LocalClient;
  readonly automation: Automation;
  private readonly mirrors: Mirrors;
  private readonly listener: SocketListener;
  private poller: NodeJS.Timeout | undefined;
  private cacheTimer: NodeJS.Timeout | undefined;
  private readonly listenAttempts = pLimit(1);
  private listenFailure = "";
  private stamp: string;
  private gitStamp: string;
  private cachesDueAt = 0;
  private callsRunning = 0;
  private isClosed = false;
  private lastCallAt = performance.now();

  constructor(private readonly options: WarmOptions) {
    this.local = new LocalClient(options);
    this.folder = this.local.folder;
    const { home } = this.local.registry;
    requireOutside(this.local.fs, home, this.folder);
    this.listener = new SocketListener(
      engineAddress(home, this.folder),
      this,
      options.onNotice,
      RANKS[options.role ?? "editor"],
    );
    this.stamp = stampOf(this.local);
    this.gitStamp = gitStampOf(this.local);
    this.automation = new Automation({
      local: this.local,
      client: this,
      checkStore: () => this.checkForChange(),
      isStandingBy: () => this.isStandingBy,
      onlyServes: options.role === "hook",
      onNotice: options.onNotice,
      watch: options.watch,
    });
    this.mirrors = new Mirrors(this.local, options.onNotice);
  }

  get isStandingBy(): boolean {
    return (this.options.role ?? "editor") !== "editor" && this.listener.isHeldByAnother;
  }

  /** Since the last call through the socket or from the automation ended. */
  get idleMs(): number {
    return this.callsRunning > 0 || this.mirrors.isBusy ? 0 : performance.now() - this.lastCallAt;
  }

  async start(): Promise<void> {
    await this.listen();
    let polls = 0;
    this.poller = setInterval(() => {
      this.checkForChange();
      if (this.isStandingBy) this.mirrors.pause();
      else this.mirrors.tick();
      if (++polls % POLLS_BETWEEN_LISTENS === 0) void this.listen();
      if (polls % POLLS_BETWEEN_GIT_CHECKS === 0) this.checkGit();
    }, POLL_MS);
    void this.automation.catchUp();
  }

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    // Nothing would wait for it, and the end of the thread could cut a write in half.
    if (this.isClosed) throw engineStopped("it is closing");
    this.callsRunning++;
    try {
      return await this.local.call(name, input, options);
    } catch (error) {
      // A failure that could not be written down changes no file, and must still be shown.
      if (operations[name]?.writes === "store") this.stamp = "";
      throw error;
    } finally {
      this.callsRunning--;
      this.lastCallAt = performance.now();
      // After the answer has gone, which a hook is waiting for.
      setImmediate(() => this.checkForChange());
      this.saveCachesSoon();
    }
  }

  async close(): Promise<void> {
    clearInterval(this.poller);
    this.poller = undefined;
    await Promise.all([this.automation.close(), this.mirrors.close()]);
    await this.listenAttempts(() => {});
    this.isClosed = true;
    this.listener.stopListening();
    this.local.windows.leave();
    await this.local.close();
    clearTimeout(this.cacheTimer);
    setImmediate(() => this.listener.disconnect());
  }

  private listen(): Promise<void> {
    const { unsaved } = this.options;
    return this.listenAttempts(async () => {
      if (unsaved) await this.local.windows.join({ unsaved });
      await this.listener.listen();
    }).catch((error: unknown) => {
      const failure = `The command line cannot reach this engine, so its safety checkpoints will lack unsaved text: ${messageOf(error)}`;
      if (failure !== this.listenFailure) this.options.onNotice((this.listenFailure = failure));
    });
  }

  private checkForChange(): void {
    const stamp = stampOf(this.local);
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    this.automation.noteStoreChange();
    this.mirrors.noteStoreChange();
    this.options.onChange();
    this.saveCachesSoon();
  }

  /** A commit changes no file of the folder or the store, but it settles what an editor shows as pending. */
  private checkGit(): void {
    if ((this.options.role ?? "editor") !== "editor") return;
    const stamp = gitStampOf(this.local);
    if (stamp === this.gitStamp) return;
    this.gitStamp = stamp;
    this.options.onChange();
  }

  private saveCachesSoon(): void {
    clearTimeout(this.cacheTimer);
    if (!this.poller) return;
    this.cacheTimer = setTimeout(
      () => {
        if (!this.automation.mayWrite) return;
        // Listing catches the catalog up, so that the file on disk is current for other SQLite tools.
        this.local.call("list", { limit: 1 }).then(
          () => {
            const started = performance.now();
            this.local.saveCaches();
            this.cachesDueAt = performance.now() + (performance.now() - started) * REST_PER_CACHE_MS;
          },
          (error: unknown) => this.options.onNotice(`Could not update the catalog: ${messageOf(error)}`),
        );
      },
      Math.max(QUIET_BEFORE_CACHES_MS, this.cachesDueAt - performance.now()),
    );
  }
}
