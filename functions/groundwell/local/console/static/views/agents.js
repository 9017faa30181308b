// Chooses the agent that answers in the chat, and shows how it was defined.

import { fill, h } from "../dom.js";
import { parameterFields, parameterValues } from "../parameters.js";
import { choose, failure, field, filledIn, form, option } from "../parts.js";
import { choicesFor } from "../scopes.js";

/** `changed` is called when another agent is chosen. The element is hidden while there is none. */
export function agentChooser(scope, changed) {
  const onchange = () => {
    showAgent();
    changed();
  };
  const menu = h("select", { name: "agent", onchange });
  const [definition, parameters, trouble] = [h("dl.values"), h(".fields"), h(".outlet")];
  const controls = [trouble, h(".fields", field("Agent", menu)), definition, parameters];
  const element = form(".card.padded", () => {}, controls);
  element.hidden = true;
  let choices;
  const chosen = () => choices?.agents.find(({ name }) => name === menu.value);

  function showAgent() {
    const { instructions, search, recipe, model, params = [] } = chosen() ?? {};
    const facts = Object.entries({
      instructions,
      search: search !== "{}" && search,
      recipe,
      model,
    });
    const fact = ([name, value]) => value && h("", h("dt", name), h("dd", value));
    fill(definition, facts.map(fact).filter(Boolean));
    fill(parameters, parameterFields(params, choices));
  }

  async function load() {
    const [name, before] = [menu.value, JSON.stringify(chosen())];
    try {
      choices = await choicesFor(scope);
    } catch (error) {
      element.hidden = false;
      return fill(trouble, failure(error, load));
    }
    fill(trouble);
    const options = choices.agents.map((agent) => option([agent.name, agent.name]));
    choose(fill(menu, option(["", "Default"]), options), name);
    element.hidden = menu.length === 1;
    if (JSON.stringify(chosen()) !== before) showAgent();
  }

  function request() {
    const fields = filledIn(element);
    return { agent: fields.agent, params: parameterValues(chosen()?.params ?? [], fields) };
  }

  return { element, load, request };
}
