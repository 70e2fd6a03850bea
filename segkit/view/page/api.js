// Requests to the server. Addresses are relative, so each one carries the secret.

const GONE = "segkit view is not answering. If you ended it, start it again and open its new address.";

export class Expired extends Error {}

export async function ask(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(GONE);
  });
  if (response.ok) return response;
  throw new (response.status === 410 ? Expired : Error)(await response.text());
}

export const askJson = async (...request) => (await ask(...request)).json();
export const askImage = async (...request) => createImageBitmap(await (await ask(...request)).blob());

/** Return a function that runs `work`, never twice at once. Calls made meanwhile give one more run. */
export function inTurn(work, onError) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work().catch(onError);
    }
    isRunning = false;
  };
}
