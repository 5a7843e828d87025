import { once } from "node:events";
import * as vscode from "vscode";
import pLimit from "p-limit";
import { connectedAgents, connectionWarnings } from "../../agents/connect";
import type { CallOptions } from "../../model/activity";
import type { Config } from "../../model/config";
import { toCheckpointError } from "../../model/errors";
import type { InputOf, OperationName, OutputOf } from "../../model/operations";
import { needsBaseline, type Overview } from "../../model/results";
import type { FolderClient } from "../../service/client";
import type { EngineWorker } from "../../service/warm/engine-worker";
import { placeOfFolder } from "../agents/place";
import { offerToProtect } from "../coverage/include";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { buttonsFor } from "../ui/remedies";
import { unsavedTextOf } from "../unsaved/documents";
import { protectionOf, type Known, type Protection } from "./protection";
import type { SettingsMirror } from "./settings-mirror";
import type { StoreLocation } from "./store-location";

export interface FolderServices {
  worker: EngineWorker;
  location: StoreLocation;
  notifier: Notifier;
  mirror: SettingsMirror;
}

interface Owner {
  /** Untitled documents belong to no folder, so one folder keeps them for the window. */
  keepsUntitled(folder: TrackedFolder): boolean;
  onChange(): void;
}

/** One workspace folder: its engine, opened again whenever that is needed, and what is known of its state. */
export class TrackedFolder implements FolderClient {
  /** The real path, once the engine has been opened. */
  folder: string;
  readonly uri: vscode.Uri;
  readonly key: string;
  name: string;
  overview: Overview | null = null;
  config: Config | null = null;
  hasRemotes = false;
  /** One is connected, or has worked here. */
  hasAgent = false;
  damaged: Known["damaged"] = new Set();
  private readFailure: Known["readFailure"] = null;
  private baseline: Known["baseline"] = null;
  private client: Promise<FolderClient> | undefined;
  private readonly refreshes = pLimit(1);
  private queuedRefresh: Promise<void> | undefined;
  private readonly closing = new AbortController();
  private readonly historyChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeHistory = this.historyChanged.event;

  constructor(
    { uri, name }: vscode.WorkspaceFolder,
    private readonly services: FolderServices,
    private readonly owner: Owner,
  ) {
    this.uri = uri;
    this.name = name;
    this.key = this.folder = uri.fsPath;
  }

  get protection(): Protection {
    const { overview, readFailure, baseline, damaged } = this;
    return protectionOf({ overview, readFailure, baseline, damaged, isOff: this.isOff });
  }

  /** There is more than a baseline. */
  get hasHistory(): boolean {
    const { latest, threadCount = 1, graphThreadCount = 0 } = this.overview ?? {};
    return Boolean(latest?.parent) || threadCount + graphThreadCount > 1;
  }

  /** Threads stay out of sight until there is a second one. */
  get shownThread(): string | undefined {
    return this.overview && this.overview.threadCount > 1 ? this.overview.thread : undefined;
  }

  get isOff(): boolean {
    return this.config?.["auto.enabled"] === false;
  }

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    return (await this.opened()).call(name, input, options);
  }

  /** Applies the user's settings, then takes the baseline if there is no history. */
  async start(group: string | undefined): Promise<void> {
    this.baseline = "saving";
    this.damaged = new Set();
    await this.refresh();
    const applying = this.overview ? this.services.mirror.applyAll(this) : Promise.resolve();
    const isCancelled = this.overview?.head === null && (await this.isCancelledDuring(applying));
    if (isCancelled) {
      this.baseline = null;
      this.owner.onChange();
    }
    await applying;
    await this.refresh();
    if (!isCancelled) await this.protect(group);
  }

  /** Settings wait for the store's lock as the baseline does. Cancelling drops the baseline, but not them. */
  private isCancelledDuring(applying: Promise<void>): Promise<boolean> {
    return withProgress(this.baselineTitle, ({ signal }) =>
      Promise.race([applying.then(() => false), once(signal, "abort").then(() => true)]),
    );
  }

  private get baselineTitle(): string {
    return `Checkpoint: saving a baseline of ${this.name}`;
  }

  private async protect(group: string | undefined): Promise<void> {
    this.baseline = "saving";
    this.baseline =
      this.overview && needsBaseline(this.overview) && !this.isOff ? await this.saveBaseline(group) : null;
    await this.refresh();
    const { state, detail, code } = this.protection;
    // A store can vanish at any time, so that is announced wherever it is noticed.
    if ((state === "saveFailed" || state === "unavailable") && code !== "STORE_MISSING") {
      const { notifier } = this.services;
      notifier.warn(`Checkpoint is not protecting ${this.name}. ${detail}`, {
        ...buttonsFor(this.protection.remedies, this.key),
        ...notifier.logButton,
      });
    }
  }

  /** Reads the overview again. A burst of calls makes one read. */
  refresh(): Promise<void> {
    this.queuedRefresh ??= this.refreshes(async () => {
      this.queuedRefresh = undefined;
      if (this.closing.signal.aborted) return;
      const wasOff = this.isOff;
      try {
        [this.overview, this.config] = [await this.call("overview", {}), await this.call("getConfig", {})];
        this.overview.warnings.push(...connectionWarnings(placeOfFolder(this)));
        this.hasAgent =
          this.overview.agent.name !== null ||
          this.overview.sessions.length > 0 ||
          connectedAgents(placeOfFolder(this)).length > 0;
        this.readFailure = null;
      } catch (error) {
        this.overview = null;
        this.readFailure = toCheckpointError(error);
      }
      // If they cannot be read, the folder is protected all the same, and their commands stay on offer to say why.
      this.hasRemotes = await this.call("remotes", {}).then(
        ({ length }) => length > 0,
        () => this.overview !== null,
      );
      if (wasOff && !this.isOff && this.baseline !== "saving") void this.protect(undefined);
      this.owner.onChange();
    });
    return this.queuedRefresh;
  }

  /** The store's location is given when the engine opens. */
  async reopen(): Promise<void> {
    this.client = this.closeClient().then(() => this.open());
    await this.refresh();
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.historyChanged.dispose();
    await this.closeClient();
  }

  private async opened(): Promise<FolderClient> {
    const client = (this.client ??= this.open());
    try {
      return await client;
    } catch (error) {
      // The next call tries again: the cause may have been put right.
      if (this.client === client) this.client = undefined;
      throw error;
    }
  }

  private async open(): Promise<FolderClient> {
    const { worker, location, notifier } = this.services;
    const { storeParent, storeLocation } = location.placeFor(this.key);
    const options = {
      folder: this.key,
      storeParent,
      unsaved: () =>
        unsavedTextOf(this, this.owner.keepsUntitled(this), (message) => notifier.log.warn(message)),
      onChange: () => {
        void this.refresh();
        this.historyChanged.fire();
      },
    };
    let client: FolderClient;
    try {
      client = await worker.open({ ...options, storeLocation });
    } catch (error) {
      if (storeLocation === undefined) throw error;
      // A location that cannot be used must not turn protection off.
      client = await worker.open(options);
      notifier.error(error, `The setting checkpoint.storeLocation was not applied to ${this.name}.`);
    }
    this.folder = client.folder;
    return client;
  }

  private async closeClient(): Promise<void> {
    const [client] = await Promise.allSettled([this.client]);
    if (client.status === "fulfilled") await client.value?.close();
  }

  private async saveBaseline(group: string | undefined): Promise<Known["baseline"]> {
    try {
      const saved = await withProgress(this.baselineTitle, ({ signal, onProgress }) =>
        this.call(
          "save",
          { type: "auto", label: "Baseline", group },
          { signal: AbortSignal.any([signal, this.closing.signal]), onProgress },
        ),
      );
      await offerToProtect(this, saved, this.services.notifier);
      return null;
    } catch (error) {
      return toCheckpointError(error);
    }
  }
}
