// View as a user: every request then carries that user's token, so the app's policies decide.

import { actAs, askConsole, identity, isServiceRole } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { button, failure, field, form, option, typedJson } from "../parts.js";

const UUID = String.raw`\s*[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\s*`;

/** The button that asks whom to view as, and the banner that says so. */
export function identityControls(changed) {
  const banner = h(".banner");

  async function become(next) {
    await actAs(next);
    showBanner();
    changed();
  }

  function showBanner() {
    if (isServiceRole()) return fill(banner);
    const { user, claims } = identity();
    const who = user ? ["user ", h("code", user)] : "a visitor who is signed out";
    const extra = claims && [" with ", h("code", JSON.stringify(claims))];
    const back = button("Back to the service role", () =>
      become({}).catch((error) => banner.append(failure(error))),
    );
    fill(
      banner,
      h(".notice.identity", { role: "status" }, h("p", "Viewing as ", who, extra), back),
    );
  }

  showBanner();
  const onclick = () => askForIdentity(become);
  const label = h("span", "View as a user");
  return { banner, button: h("button.quiet", { onclick }, icon("user"), label) };
}

function askForIdentity(become) {
  const now = identity();
  const [known, trouble] = [h("datalist", { id: "users" }), h(".outlet")];
  const showError = (error) => fill(trouble, failure(error));
  const user = h("input", {
    name: "user",
    value: now.user,
    list: "users",
    required: true,
    pattern: UUID,
    title: "A UUID",
    placeholder: "A UUID, as auth.uid() returns it",
    spellcheck: "false",
  });
  const claims = h("input", {
    name: "claims",
    value: now.claims && JSON.stringify(now.claims),
    placeholder: '{"org_id": 7}',
    spellcheck: "false",
  });

  async function finish(next) {
    try {
      await become(next());
      dialog.close();
    } catch (error) {
      showError(error);
    }
  }

  const signedIn = (fields) => ({
    user: fields.user.trim(),
    claims: fields.claims && typedJson("Claims", fields.claims),
  });
  const dialog = h(
    "dialog.card.prompt",
    { "aria-label": "View as a user", onclose: () => dialog.remove() },
    form(
      ".padded",
      (fields) => finish(() => signedIn(fields)),
      h("h2", "View as a user"),
      h("p.muted", "Every view then shows only what your grants and policies allow that user."),
      field("User id", user),
      known,
      field("Claims (optional)", claims, "More claims for the token, if your policies read any."),
      trouble,
      h(
        ".fields",
        h("button.primary", "View"),
        button("View signed out", () => finish(() => ({ role: "anon" }))),
        button("Cancel", () => dialog.close()),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  const offer = ({ id, email }) => option([id, email]);
  askConsole("users", {}).then((users) => fill(known, users.map(offer)), showError);
}
