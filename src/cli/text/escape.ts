// C0 and C1 controls, line separators, and the marks that reorder the text around them.
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Makes any text safe to show on one line of a terminal. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, (control) => SHORT_ESCAPES[control] ?? unicodeEscape(control));
}

/** `JSON.stringify` leaves some controls as they are. Escaping them does not change the value. */
export function escapeJson(json: string): string {
  return json.replace(CONTROLS, (control) => (control === "\n" ? control : unicodeEscape(control)));
}

function unicodeEscape(control: string): string {
  return `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
