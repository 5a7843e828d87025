import { DirectoryBackend } from "./directory/directory-backend";
import { GuardedRemote } from "./guarded-remote";
import type { Remote, RemoteAccess } from "./remote";
import { unavailable } from "./remote-errors";
import { parseRemoteUrl } from "./remote-url";

/** Connects, and writes nothing. The caller closes what it gets. */
export async function openRemote(access: RemoteAccess): Promise<Remote> {
  const address = parseRemoteUrl(access.url);
  return GuardedRemote.open({ ...access, url: address.url }, (options) => {
    if (address.kind === "file") return new DirectoryBackend(address, options);
    throw unavailable(address.url, "this build has no driver for it");
  });
}
