// Copies text that may still be on its way from the server.

import { complain, say } from "../state/store";

export async function copy(text: string | Promise<string>) {
  // Safari allows a write only during the click, so give the clipboard the promise at once.
  const blob = Promise.resolve(text).then((text) => new Blob([text], { type: "text/plain" }));
  try {
    await Promise.all([
      blob,
      navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]),
    ]);
    say("Copied");
  } catch (error) {
    complain(error);
  }
}
