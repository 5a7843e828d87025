// pg's client, made to take nothing from the environment, to give up on silence and to crash nothing.
import type { Socket } from "node:net";
import { Client, type ClientConfig } from "pg";
import { silence } from "../remote-errors";

export class Silence extends Error {}

/** `sockets` holds those that are open, so that closing need not wait for the server. */
export function strictClient(timeoutMs: number, sockets: Set<Socket>): new (config?: ClientConfig) => Client {
  const watch = (socket: Socket): void => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
    socket.setTimeout(timeoutMs, () => socket.destroy(new Silence(silence(timeoutMs))));
    containThrows(socket);
  };

  return class StrictClient extends Client {
    declare private readonly connectionParameters: { options?: string; replication?: string };

    constructor(config?: ClientConfig) {
      super(config);
      // pg reads PGOPTIONS and PGREPLICATION unless it is given values, and then sends those.
      delete this.connectionParameters.options;
      delete this.connectionParameters.replication;
      // The query that is under way gets the same error.
      this.on("error", () => undefined);
      const plain = this.connection.stream as Socket;
      watch(plain);
      this.connection.once("sslconnect", () => {
        // Only the outer socket can tell that a long write is still moving.
        plain.setTimeout(0);
        watch(this.connection.stream as Socket);
      });
    }
  };
}

/** pg's parser throws inside the socket's listener, for example when a server asks for Kerberos. */
function containThrows(socket: Socket): void {
  const emit = socket.emit.bind(socket);
  socket.emit = (event: string, ...values: unknown[]): boolean => {
    try {
      return emit(event, ...values);
    } catch (error) {
      socket.destroy(error as Error);
      return true;
    }
  };
}
