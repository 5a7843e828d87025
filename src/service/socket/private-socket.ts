import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import { unlinkIfPresent } from "../../model/file-system";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { makeDirectories } from "../../store/disk/whole-files";
import { isPrivateDirectory } from "./protocol";

/** A socket that only this user can reach. */
export class PrivateSocket {
  private constructor(
    private readonly address: string,
    private readonly server: Server,
    /** A named pipe has none. */
    private readonly inode?: number,
  ) {}

  /** Takes the address, whatever was there. */
  static async open(
    address: string,
    serve: (socket: Socket) => void,
    onNotice: (message: string) => void,
  ): Promise<PrivateSocket> {
    const listenAt = async (path: string): Promise<Server> => {
      const server = createServer(serve);
      await once(server.listen(path), "listening");
      return server.on("error", (error) => onNotice(`The engine's socket failed: ${error.message}`));
    };
    if (process.platform === "win32") return new PrivateSocket(address, await listenAt(address));
    const directory = dirname(address);
    makeDirectories(fs, directory);
    if (!isPrivateDirectory(fs, directory)) throw new Error(`${directory} is not private to this user`);
    // On closing, Node removes the name that it listened on, even if that has become another's socket.
    const temporary = join(directory, randomBytes(basename(address).length >> 1).toString("hex"));
    const server = await listenAt(temporary);
    try {
      const inode = fs.lstat(temporary)?.ino;
      fs.rename(temporary, address);
      return new PrivateSocket(address, server, inode);
    } catch (error) {
      server.close();
      throw error;
    }
  }

  /** False once it was deleted, or replaced by that of an engine that started at the same moment. */
  get isReachable(): boolean {
    return process.platform === "win32" || fs.lstat(this.address)?.ino === this.inode;
  }

  /** Those that are connected stay so. */
  close(): void {
    try {
      if (process.platform !== "win32" && this.isReachable) unlinkIfPresent(fs, this.address);
    } finally {
      this.server.close();
    }
  }
}
