import type { Backend, BackendOptions } from "./backend";
import { DirectoryBackend } from "./directory/directory-backend";
import { GuardedRemote } from "./guarded-remote";
import type * as Postgres from "./postgres/postgres-backend";
import type * as Redis from "./redis/redis-backend";
import type { Remote, RemoteAccess } from "./remote";
import { parseRemoteUrl, type RemoteAddress } from "./remote-url";

/** Connects, and writes nothing. The caller closes what it gets. */
export async function openRemote(access: RemoteAccess): Promise<Remote> {
  const address = parseRemoteUrl(access.url);
  return GuardedRemote.open({ ...access, url: address.url }, (options) => backendFor(address, options));
}

/* eslint-disable @typescript-eslint/no-require-imports -- Each driver is a bundle of its own, read on first use. */
function backendFor(address: RemoteAddress, options: BackendOptions): Backend {
  switch (address.kind) {
    case "file":
      return new DirectoryBackend(address, options);
    case "postgres": {
      const { PostgresBackend } = require("./postgres/postgres-backend") as typeof Postgres;
      return new PostgresBackend(address, options);
    }
    case "redis": {
      const { RedisBackend } = require("./redis/redis-backend") as typeof Redis;
      return new RedisBackend(address, options);
    }
  }
}
