// The public routes and RPCs, called with a short-lived token that the link's key buys.

const KEY = "groundwell.key";
let session;

export class ApiError extends Error {
  constructor({ code, message, hint }) {
    super(message);
    Object.assign(this, { code, hint });
  }
}

/** Moves the key from the address bar to this tab's storage, which no other port shares. */
export function takeKeyFromLink() {
  const key = location.hash.match(/^#key=(\w*)/)?.[1];
  if (key === undefined) return false;
  history.replaceState(null, "", location.pathname);
  sessionStorage.setItem(KEY, key);
  session = undefined;
  return true;
}

export const hasKey = () => Boolean(sessionStorage.getItem(KEY));

export async function rpc(name, args, signal) {
  return (await post(`/rest/v1/rpc/${name}`, args, signal)).json();
}

/** `route` is below `assemble-context`, such as `/search`. */
export async function call(route, body, signal) {
  return (await post(`/functions/v1/assemble-context${route}`, body, signal)).json();
}

/** The events of one answer, up to `done`. An `error` event is thrown. */
export async function* ask(body, signal) {
  const response = await post("/functions/v1/agent-handler", { ...body, stream: true }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done;) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data:"))) {
      const event = JSON.parse(line.slice("data:".length));
      if (event.type === "error") throw new ApiError(event.error);
      yield event;
      if (event.type === "done") return;
    }
  }
  throw new ApiError({ message: "The answer broke off.", hint: "Ask again." });
}

async function post(path, body, signal) {
  const attempt = async () => {
    const { anonKey, token } = await (session ??= openSession());
    const headers = {
      apikey: anonKey,
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
    };
    return send(path, { headers, body: JSON.stringify(body), signal });
  };
  let response = await attempt();
  if (response.status === 401) {
    session = undefined;
    response = await attempt();
  }
  return checked(response);
}

async function openSession() {
  try {
    const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` };
    return await (await checked(await send("session", { headers }))).json();
  } catch (error) {
    session = undefined;
    throw error;
  }
}

async function send(path, options) {
  try {
    return await fetch(path, { method: "POST", credentials: "omit", ...options });
  } catch (error) {
    if (options.signal?.aborted) throw error;
    throw new ApiError({
      message: "The stack does not answer.",
      hint: "Start it with `groundwell up`.",
    });
  }
}

async function checked(response) {
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  // The functions nest their error, and PostgREST does not.
  throw new ApiError({ message: `The API answered ${response.status}.`, ...(body.error ?? body) });
}
