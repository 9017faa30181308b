// Calls the public routes and RPCs, with a short-lived token obtained with the link's key.

const KEY = "groundwell.key";
const IDENTITY = "groundwell.identity";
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

/** Whom requests are made as: `{ user, claims }`, `{ role: "anon" }`, or `{}` for the service. */
export const identity = () => parseJson(sessionStorage.getItem(IDENTITY) ?? "{}");

export const isServiceRole = () => !identity().user && !identity().role;

/** If the stack refuses the new identity, this throws and the old one stays. */
export async function actAs(next) {
  session = await askConsole("session", next);
  sessionStorage.setItem(IDENTITY, JSON.stringify(next));
}

/** Keeps the digits of a number that JavaScript would round, such as a large key. */
export const parseJson = (text) =>
  JSON.parse(text, (_, value, context) =>
    typeof value === "number" && context?.source.length > 15 && context.source !== `${value}`
      ? new ExactNumber(context.source)
      : value,
  );

class ExactNumber extends Number {
  constructor(digits) {
    super(digits);
    this.toJSON = () => JSON.rawJSON(digits);
  }
}

/** One of the console's own routes, which take the link's key. */
export async function askConsole(route, body, signal) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` };
  return read(await checked(await send(route, { headers, body: JSON.stringify(body), signal })));
}

export async function rpc(name, args, signal) {
  return read(await post(`/rest/v1/rpc/${name}`, args, signal));
}

/** `route` is below `assemble-context`, such as `/search`. */
export async function call(route, body, signal) {
  return read(await post(`/functions/v1/assemble-context${route}`, body, signal));
}

/** The events of one answer, up to `done`. An `error` event is thrown. */
export async function* ask(body, signal) {
  const response = await post("/functions/v1/agent-handler", { ...body, stream: true }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let next; !(next = await reader.read()).done;) {
    const lines = (rest + next.value).split("\n");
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

const read = async (response) => parseJson(await response.text());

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
    return await askConsole("session", identity());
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
