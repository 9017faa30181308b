// Runs in Node.js and in Deno.

import { createClient } from "@supabase/supabase-js";
import { Groundwell, GroundwellError, markRanges, sliceCodePoints } from "groundwell";
import assert from "node:assert/strict";
import { given, supabase } from "./setup.js";

const { url, gatewayUrl, key, token } = given;
const groundwell = new Groundwell(supabase);
const refunds = {
  query: "card refunds",
  sources: ["public.articles"],
  where: { status: "published" },
  highlight: true,
};
const titles = async (client: Groundwell) =>
  (await client.search(refunds)).hits.map((hit) => hit.path);

const [hit] = (await groundwell.search(refunds)).hits;
assert(hit);
const marked = markRanges(hit.text, hit.highlights).filter((segment) => segment.marked);
assert.deepEqual(
  marked.map((segment) => segment.text),
  ["Refunds", "card"],
);
assert.equal(sliceCodePoints(hit.text, 2, 9), "Refunds");
const { source, sourceId } = hit;
assert.equal((await groundwell.source({ source, sourceId })).text, hit.text);
assert.match(
  (await groundwell.context({ query: "parcels", format: "markdown" })).text ?? "",
  /weekdays/,
);

// Each call must use the client's current token, from a stored session or a forwarded header.
const stored = new Map<string, string>();
const storage = {
  getItem: (name: string) => stored.get(name) ?? null,
  setItem: (name: string, value: string) => void stored.set(name, value),
  removeItem: (name: string) => void stored.delete(name),
};
const auth = { storage, storageKey: "session", autoRefreshToken: false };
const following = new Groundwell(createClient(url, key, { auth }));
assert.deepEqual(await titles(following), []);
stored.set(
  "session",
  JSON.stringify({ access_token: token, refresh_token: "unused", expires_at: 2 ** 32 }),
);
assert.deepEqual(await titles(following), ["Refunds"]);
const forwarded = {
  global: { headers: { Authorization: `Bearer ${token}` } },
  auth: { persistSession: false, autoRefreshToken: false },
};
assert.deepEqual(await titles(new Groundwell(createClient(url, key, forwarded))), ["Refunds"]);

// This client's own URL serves no functions, so a reply proves that `functionsUrl` was used.
const elsewhere = createClient(gatewayUrl, key, { accessToken: async () => token });
const base = `${url}/functions/v1`;
for (const functionsUrl of [
  url,
  `${base}/`,
  `${base}/{name}`,
  `a=b,assemble-context=${base}/assemble-context/`,
]) {
  assert.deepEqual(await titles(new Groundwell(elsewhere, functionsUrl)), ["Refunds"]);
}
await assert.rejects(titles(new Groundwell(elsewhere)), { code: "unavailable", status: 404 });
await assert.rejects(titles(new Groundwell(elsewhere, "a=b")), { code: "misconfigured" });

// @ts-expect-error The types and the server both refuse a misspelt field.
await assert.rejects(groundwell.search({ query: "a", limitt: 1 }), {
  code: "invalid_request",
  status: 400,
});
await assert.rejects(groundwell.ask({ agent: "absent", prompt: "Hello" }).next(), GroundwellError);
await assert.rejects(groundwell.search(refunds, { signal: AbortSignal.abort() }), {
  name: "AbortError",
});

let answer = "";
for await (const event of groundwell.ask({ agent: "help", prompt: "When do refunds arrive?" })) {
  if (event.type === "text") answer += event.text;
}
assert.equal(answer, "In five days ✓ [1].");

const controller = new AbortController();
await assert.rejects(
  async () => {
    for await (const event of groundwell.ask({ prompt: "Go on" }, controller)) {
      if (event.type === "text") controller.abort();
    }
  },
  { name: "AbortError" },
);
