// The pick plan of a branch: its picks in order, the script that makes them, and the text of their pull request.

// For each status of a pick: its name, and the state and shape of its symbol.
const PICK_STATES = {
  clean: ["Clean", "covered"],
  conflict: ["Conflict", "gap"],
  blocked: ["Blocked", "dismissed"],
  already_applied: ["Already there", "not_affected"],
  not_tried: ["Not tried", "unknown"],
};

// The details name the first few files.
const conflictList = ({ conflicts, details }) =>
  conflicts?.some((path) => !details?.includes(path)) && html("details", { class: "conflicts" },
    html("summary", {}, counted(conflicts.length, "conflicting file")), list(conflicts, filePath));

function pickItem(pick) {
  const [name, state] = Object.hasOwn(PICK_STATES, pick.status) ? PICK_STATES[pick.status] : [capitalised(words(pick.status)), "unknown"];
  return html("li", { class: "pick" },
    html("span", { class: "position faint" }, pick.position),
    html("span", { class: `status is-${state}` }, glyph(state), name),
    html("div", { class: "change" },
      html("p", {},
        html("span", { class: "number" }, link(pick.url, reference(pick))), " ", html("bdi", {}, pick.title),
        pick.role === "prerequisite" && [" ", html("span", { class: "tag" }, "Prerequisite")],
        pick.author && [" ", html("span", { class: "about" }, "by ", html("bdi", {}, pick.author))]),
      pick.details && html("p", { class: "about" }, pick.details),
      conflictList(pick)));
}

function planText(title, action, text) {
  const source = html("pre", { tabindex: 0 }, text);
  return html("div", { class: "plan-text" }, html("details", {}, html("summary", {}, title), source), copyButton(action, text, source));
}

function planContent(plan, reword) {
  const picked = plan.items.filter((pick) => isPresent(pick.position));
  const setAside = plan.items.filter((pick) => !isPresent(pick.position));
  const { script, pull_request: pullRequest } = plan.summary?.[0] ?? {};
  const group = (title, picks) =>
    picks.length > 0 && [html("h3", {}, `${title} (${number(picks.length)})`), html("ol", { class: "picks", "aria-label": title }, picks.map(pickItem))];
  return [
    !plan.items.length && html("p", {}, "There is nothing to pick."),
    group("Picks", picked),
    picked.length > 0 && [script && planText("Shell script", "Copy script", script), pullRequest && planText("Pull request", "Copy text", pullRequest)],
    group("Set aside", setAside),
    html("div", { class: "remarks" }, remarks(plan, reword)),
  ];
}

// Fills `host`. `getPlan` gives a branch's plan, or else `refusal` says why there can be none.
function showPlans(host, columns, { repo, getPlan, refusal }) {
  const lacking = columns.filter((column) => column.wanted_gaps > 0);
  const body = html("div", { class: "plan" });
  const start = (branch) => `${commandFor("backport-plan", repo)} --branch ${shellWord(branch)}`;
  const choices = lacking.map(({ branch, wanted_gaps: gaps }) =>
    button([html("span", { class: "clip" }, branch), " ", html("span", { class: "count" }, number(gaps))],
      () => open(branch === shown ? "" : branch), { "aria-pressed": false }));
  let shown = "";
  let latest = 0;

  async function open(branch) {
    const turn = ++latest;
    shown = branch;
    address.write({ plan: branch });
    choices.forEach((choice, index) => configure(choice, { "aria-pressed": lacking[index].branch === branch }));
    if (!branch || refusal) return fill(body);
    if (!lacking.some((column) => column.branch === branch)) return fill(body, html("p", {}, `${branch} has no wanted gap.`));
    fill(body, html("p", { class: "faint", role: "status" }, "Trying the picks…"));
    const { plan, error } = await getPlan(branch).then((plan) => ({ plan }), (error) => ({ error }));
    if (turn !== latest) return;
    fill(body, plan ? planContent(plan, inTermsOf(start(branch))) : [
      html("p", { class: "error", role: "alert" }, errorText(error, start(branch))),
      html("p", { class: "about" }, "To make the plan in a clone:"),
      command(`prlake backport-plan --branch ${shellWord(branch)}`),
    ]);
    if (error && !error.isFinal) body.append(button("Try again", () => open(branch)));
  }

  fill(host,
    html("div", { class: "plan-head" },
      html("div", {},
        html("h2", {}, "Pick plan"),
        html("p", { class: "about" }, refusal ?? "A branch's wanted gaps, tried in order, with a script that picks them.")),
      !refusal && html("div", { class: "inline", role: "group", "aria-label": "Branch to plan for" }, choices)),
    body);
  return {
    follow(branch) {
      host.hidden = !lacking.length && !branch;
      if (branch !== shown) open(branch);
      else address.write({ plan: branch });
    },
  };
}
