import { type Groundwell, GroundwellError } from "groundwell";
import { createSearchClient } from "groundwell/instantsearch";
import { type ComponentProps, useMemo } from "react";
import {
  Configure,
  Highlight,
  Hits,
  InstantSearch,
  Pagination,
  RangeInput,
  RefinementList,
  SearchBox,
  Snippet,
  SortBy,
  Stats,
  useInstantSearch,
} from "react-instantsearch";

const products = { sources: ["public.products"], select: ["category", "price"] };
const indices = {
  products,
  cheapest: { ...products, orderBy: [{ column: "price" }] },
  dearest: { ...products, orderBy: [{ column: "price", descending: true }] },
};
const orders = [
  { value: "products", label: "Best match" },
  { value: "cheapest", label: "Lowest price" },
  { value: "dearest", label: "Highest price" },
];
const money = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "EUR",
  maximumFractionDigits: 0,
});

export function Search({ groundwell }: { groundwell: Groundwell }) {
  const searchClient = useMemo(() => createSearchClient(groundwell, indices), [groundwell]);
  return (
    <InstantSearch
      searchClient={searchClient}
      indexName="products"
      future={{ preserveSharedStateOnUnmount: true }}
    >
      <Configure hitsPerPage={6} />
      <Catalogue />
    </InstantSearch>
  );
}

function Catalogue() {
  const { error, refresh } = useInstantSearch({ catchError: true });
  return (
    <section className="catalogue">
      <SearchBox placeholder="Search the shop" />
      {error && (
        <div role="alert">
          <p>{error.message}</p>
          {error instanceof GroundwellError && <p className="note">{error.hint}</p>}
          {/* After a failure InstantSearch returns to the last search that worked. */}
          <button onClick={refresh}>Go back</button>
        </div>
      )}
      {/* InstantSearch keeps the last results after a failure, so they are hidden. Unmounting the
          widgets would clear the user's filters too. */}
      <div className="results" hidden={Boolean(error)}>
        <details open={matchMedia("(min-width: 40rem)").matches}>
          <summary>Filters</summary>
          <h3>Category</h3>
          <RefinementList attribute="category" />
          <h3>Material</h3>
          <RefinementList
            attribute="materials"
            limit={5}
            searchable
            searchablePlaceholder="Find a material"
          />
          <h3>Price</h3>
          <RangeInput attribute="price" />
        </details>
        <div>
          <header>
            <Stats translations={{ rootElementText: ({ nbHits }) => `${nbHits} found` }} />
            <SortBy items={orders} />
          </header>
          <Hits hitComponent={Product} />
          <Pagination padding={2} showFirst={false} showLast={false} />
        </div>
      </div>
    </section>
  );
}

type ProductHit = ComponentProps<typeof Highlight>["hit"] & { category: string; price: number };

function Product({ hit }: { hit: ProductHit }) {
  return (
    <>
      <h3>
        <Highlight hit={hit} attribute="title" />
        <span>{money.format(hit.price)}</span>
      </h3>
      <p>
        <Snippet hit={hit} attribute="snippet" />
      </p>
      <p className="note">{hit.category}</p>
    </>
  );
}
