// A Bloom filter of the runs of six letters and digits in some texts. It can say that none of them holds a text. It
// overlooks letter case and all other characters, so that it errs only by saying "maybe".

const RUN = 6;
const MAX_BYTES = 1 << 19;
/** With a larger share of its bits set, it would too often say "maybe". */
const MAX_FILL = 0.2;

/** For each ASCII code, its value from 1 to 36, or 0. */
const VALUES = Uint8Array.from({ length: 128 }, (_, code) => parseInt(String.fromCharCode(code), 36) + 1);

function eachRun(text: string, visit: (bit: number) => void): void {
  for (let [at, run, length] = [0, 0, 0]; at < text.length; at++) {
    const value = VALUES[text.charCodeAt(at)];
    if (!value) continue;
    // Five bits for each character, so the oldest is shifted out.
    run = ((run << 5) ^ value) & (2 ** (5 * RUN) - 1);
    if (++length >= RUN) visit(Math.imul(run ^ (run >>> 15), 0x9e3779b1) >>> 10);
  }
}

export class TextFilter {
  private readonly bits = new Uint8Array(MAX_BYTES);

  add(text: string): void {
    const { bits } = this;
    eachRun(text, (bit) => void (bits[bit >>> 3] = (bits[bit >>> 3] ?? 0) | (1 << (bit & 7))));
  }

  /** Folds it in half for as long as it stays sparse. */
  finish(): Uint8Array {
    let { bits } = this;
    let count = 0;
    for (let byte of bits) for (; byte; byte &= byte - 1) count++;
    while (bits.length > 1 && count <= bits.length * 4 * MAX_FILL) {
      const upper = bits.subarray(bits.length / 2);
      bits = bits.subarray(0, upper.length).map((byte, at) => byte | (upper[at] ?? 0));
    }
    return bits;
  }
}

export function mayHold(filter: Uint8Array, text: string): boolean {
  let hasAll = true;
  eachRun(text, (bit) => (hasAll &&= ((filter[(bit >>> 3) % filter.length] ?? 0) & (1 << (bit & 7))) !== 0));
  return hasAll;
}
