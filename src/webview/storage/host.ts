import type { StorageRequest } from "../../model/storage-messages";

const editor = acquireVsCodeApi();

export function tell(request: StorageRequest): void {
  editor.postMessage(request);
}
