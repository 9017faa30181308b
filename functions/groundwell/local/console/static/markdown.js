// The Markdown that models and the blueprint write, as elements built from marked's tokens. Links,
// images and HTML stay text: an answer can be swayed by what it read, and must not send the reader
// anywhere.

import { h, table } from "./dom.js";
import { Lexer, Marked } from "./vendor/marked.js";

// These tokenizers are turned off, so their syntax stays text and `[1]` can be a citation.
const AS_TEXT = ["autolink", "def", "html", "link", "reflink", "tag", "url"];
const tokenizer = Object.fromEntries(AS_TEXT.map((name) => [name, () => undefined]));
const { defaults } = new Marked({ tokenizer });
const ENDS_IN_WORD = /[\p{L}\p{N}_/]$/u;

/** `cite(number)` may give an element to stand for the mark `[number]`. */
export const markdown = (text, cite) => h(".prose", draw(Lexer.lex(text, defaults), cite));

export const inline = (text) => draw(Lexer.lexInline(text, defaults));

const draw = (tokens, cite) => tokens.map((token, at) => element(token, tokens[at - 1], cite));

function element(token, previous, cite) {
  const inside = ({ tokens }) => draw(tokens, cite);
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return h("p", inside(token));
    case "heading":
      // Headings start at h2, because the view has the page's only h1.
      return h(`h${Math.max(2, token.depth)}`, inside(token));
    case "blockquote":
      return h("blockquote", inside(token));
    case "list": {
      const items = token.items.map((item) => h("li", inside(item)));
      return token.ordered ? h("ol", { start: token.start }, items) : h("ul", items);
    }
    case "table":
      return table(
        token.header.map(inside),
        token.rows.map((row) => row.map(inside)),
      );
    case "hr":
    case "br":
      return h(token.type);
    case "code":
      return h("pre", token.text);
    case "codespan":
      return h("code", token.text);
    case "escape":
      return token.text;
    case "em":
    case "strong":
    case "del":
      return isCodeLike(token, previous) ? cited(token.raw, cite) : h(token.type, inside(token));
    default:
      return token.tokens ? inside(token) : cited(token.raw, cite);
  }
}

/** Whether Markdown's emphasis would mangle code or figures: `__init__.py`, `a*b*c`, `~5–~9`. */
const isCodeLike = ({ type, raw }, previous) =>
  /^(__|~[^~])/.test(raw) || (type === "em" && ENDS_IN_WORD.test(previous?.raw ?? ""));

const cited = (text, cite) =>
  text.split(/(\[\d+\])/).map((part, at) => (at % 2 && cite?.(Number(part.slice(1, -1)))) || part);
