// The API's messages name its JSON fields. This rewrites them for someone who sees a form.

const LABELS = {
  budget: "Budget",
  claims: "Claims",
  dateFrom: "From",
  dateTo: "To",
  entityType: "Defines",
  facets: "Facets",
  language: "Language",
  order_by: "Sort by",
  path: "Path",
  pathFilter: "Path",
  prompt: "Message",
  query: "Query",
  select: "Show columns",
  sources: "Table",
  sourceType: "Source type",
  user: "User id",
  where: "Where",
};
// A name is replaced only where a message puts a field, since users' own text may hold it too.
const FIELD = new RegExp(
  `(?<=^|^- |; |, which |^In )(${Object.keys(LABELS).join("|")})(?:\\.\\d+)?(?=[:,] | is | names| takes)`,
  "gm",
);
// Matches advice about fields that no form has, which is removed.
const ADVICE =
  /(^|(?<=\.) )(This route takes: [^.]*|[A-Z][^.]*\b(waitMs|sourceId|contractId)\b[^.]*)\./g;

export const inPageTerms = (text) =>
  text.replace(ADVICE, "").replace(FIELD, (_, name) => LABELS[name]);
