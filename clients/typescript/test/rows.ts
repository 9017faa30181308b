// Tests `rows`, and the search client as InstantSearch's widgets call it.

import { createClient } from "@supabase/supabase-js";
import { Groundwell, GroundwellError } from "groundwell";
import { createSearchClient } from "groundwell/instantsearch";
import assert from "node:assert/strict";
import { given } from "./setup.js";

// Use a client that is not signed in, at a URL that serves no functions: `rows` needs neither.
const auth = { persistSession: false, autoRefreshToken: false };
const groundwell = new Groundwell(createClient(given.gatewayUrl, given.key, { auth }));
const products = { sources: ["public.products"], select: ["price", "materials", "ordered_by"] };
const cheapest = { ...products, orderBy: [{ column: "price" }] };

const page = await groundwell.rows({ ...cheapest, query: "lam", titleOnly: true, limit: 1 });
assert.deepEqual([page.total, page.totalIsExact, page.freshness.fresh], [8, true, true]);
assert.deepEqual(page.hits[0]?.titleHighlights, [[10, 14]]);
assert.deepEqual(page.hits[0].row, { price: 39, materials: ["Pine", "Brass"], ordered_by: null });
await assert.rejects(groundwell.rows({ facets: ["colour"] }), {
  code: "invalid_request",
  message: /'colour'/,
  hint: /public.products has id, name/,
});
await assert.rejects(groundwell.rows({}, { signal: AbortSignal.abort() }), { name: "AbortError" });
const wrongKey = new Groundwell(createClient(given.gatewayUrl, "fake", { auth }));
await assert.rejects(wrongKey.rows(), { code: "unauthorized" });

type Marked = Record<string, { value: string } | undefined>;
const client = createSearchClient(
  groundwell,
  { cheapest, lamps: { ...products, where: { category: "Lighting" } } },
  { maxOffset: 20 },
);
async function search(params: object, indexName = "cheapest") {
  type Hit = { title: string; _highlightResult: Marked; _snippetResult: Marked };
  const [result] = (await client.search<Hit>([{ indexName, params }])).results;
  assert(result && "hits" in result);
  return result;
}

const filtered = await search({
  facetFilters: [["materials:Oak", "materials:Ash"], "category:-Seating"],
  numericFilters: ["price>=65", ["price<70", "price = 950"]],
  facets: ["price"],
});
assert.deepEqual(
  filtered.hits.map((hit) => hit.title),
  ["Oak desk lamp", "Oak wardrobe"],
);
assert.deepEqual(filtered.facets_stats, { price: { min: 65, max: 950, sum: 1015 } });
assert.equal((await search({ facetFilters: ["materials:Oak"] }, "lamps")).nbHits, 2);
assert.equal((await search({ hitsPerPage: 10 })).nbPages, 3);

const [dimmable] = (await search({ query: "dimmer", attributesToSnippet: ["description:4"] })).hits;
assert.equal(dimmable?._snippetResult.description?.value, "…a <em>dimmer</em>. Knotty pine,…");

const [lamp] = (await search({ query: "oak floor", attributesToSnippet: ["title:2", "*:1"] })).hits;
assert.equal(lamp?._snippetResult.title?.value, "<em>Oak</em> <em>floor</em>…");
assert.match(lamp._snippetResult.snippet?.value ?? "", /^\S+$/);

// A widget sends every value as text, also those of a JSON column.
const { facets } = await search({ facets: ["sizes"] });
assert.deepEqual(facets.sizes, { "38": 2, "40.5": 2, true: 1 });
for (const [value, count] of Object.entries(facets.sizes)) {
  assert.equal((await search({ facetFilters: [[`sizes:${value}`]] })).nbHits, count);
}
assert.equal((await search({ numericFilters: ["sizes=40.50", "sizes<41"] })).nbHits, 1);

// With the default tags, an app inserts the value as HTML, so the user's text must be escaped.
const [sign] = (await search({ query: "doorplate" })).hits;
assert.equal(
  sign?._highlightResult.title?.value,
  "🌳 &lt;img src=x&gt; &lt;mark&gt;a&lt;/mark&gt; __ais-highlight__ <em>doorplate</em>",
);

for (const [params, message] of [
  [{ aroundLatLng: "0,0" }, /does not support the search parameter "aroundLatLng"/],
  [{ clickAnalytics: true }, /"clickAnalytics"/],
  [{ numericFilters: ["price is low"] }, /not a numeric filter/],
  [{ facetFilters: ["Oak"] }, /not a facet filter/],
] as const) {
  await assert.rejects(search(params), { message });
}
await assert.rejects(search({}, "absent"), GroundwellError);
