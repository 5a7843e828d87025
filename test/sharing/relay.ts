// Stands between a client and a test's own server, to act once a number of bytes has passed.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export class Relay {
  private trap: { bytes: number; act: () => Promise<unknown> } | undefined;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((client) => {
    const upstream = connect(this.target, "127.0.0.1");
    this.carry(client, upstream);
    this.carry(upstream, client);
  });

  private constructor(private readonly target: number) {}

  static async start(target: number) {
    const relay = new Relay(target);
    await once(relay.server.listen(0, "127.0.0.1"), "listening");
    return relay;
  }

  get port() {
    return (this.server.address() as AddressInfo).port;
  }

  /** Nothing more passes on that connection until `act` is done. */
  after(bytes: number, act: () => Promise<unknown>) {
    this.trap = { bytes, act };
  }

  /** Drops what is on its way. */
  cut() {
    for (const socket of this.sockets) socket.destroy();
  }

  close() {
    this.server.close();
    this.cut();
  }

  private carry(from: Socket, to: Socket) {
    this.sockets.add(from.setNoDelay());
    from.on("error", () => to.destroy()).on("close", () => to.destroy());
    from.on("data", (bytes) => {
      const { trap } = this;
      if (!trap || (trap.bytes -= bytes.length) > 0) return void to.write(bytes);
      this.trap = undefined;
      from.pause();
      void trap.act().then(() => to.write(bytes, () => from.resume()));
    });
  }
}
