export interface TypedText {
  /** Without its byte order mark. The best reading, when the bytes are not valid. */
  text: string;
  encoding: "UTF-8" | "UTF-16LE" | "UTF-16BE";
  isValid: boolean;
}

/** Decodes a file that a person may have saved from any editor or shell. */
export function decodeTypedText(bytes: Uint8Array): TypedText {
  const encoding = encodingOf(bytes);
  try {
    return { text: new TextDecoder(encoding, { fatal: true }).decode(bytes), encoding, isValid: true };
  } catch {
    const text = new TextDecoder(encoding).decode(bytes);
    // With not one whole character beyond ASCII, this is an older Windows editor's text.
    const isLegacy = encoding === "UTF-8" && !/[\u0080-\ufffc]/.test(text);
    return {
      text: isLegacy ? new TextDecoder("windows-1252").decode(bytes) : text,
      encoding,
      isValid: false,
    };
  }
}

function encodingOf([first, second]: Uint8Array): TypedText["encoding"] {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "UTF-16LE";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "UTF-16BE";
  return "UTF-8";
}
