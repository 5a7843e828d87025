// A warm engine in a process of its own, as an editor window has. It prints a line once it listens.
import { WarmEngine } from "../../src/service/warm/warm-engine";

const engine = new WarmEngine({
  folder: process.argv[2],
  environment: process.env,
  onChange: () => {},
  onNotice: console.error,
});
void engine.start().then(() => console.log("listening"));
