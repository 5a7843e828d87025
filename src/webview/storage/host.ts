import type { StorageRequest } from "../../model/pages/storage-messages";

const editor = acquireVsCodeApi();

export function tell(request: StorageRequest): void {
  editor.postMessage(request);
}
