// Gets the data, from the page itself or from the server, and shows the page that the address names.

const STALE_DAYS = 7;

const embedded = JSON.parse(byId("data").textContent);
const isServed = embedded === null;
let askedRepo;
let askedPage;
let shownRepo = null;
let server = null;
// The page that is shown. It may have a `matrix`, and a function to `follow` the address.
let shown = {};
let latestLoad = 0;

// A file of the whole lake has no page of backports.
const currentPage = () => (address.read().page === "pulls" || embedded?.repo === null ? "pulls" : "backports");
const hasToken = () => isServed && savedToken.get() !== null;
const sqlConsole = isServed ? startConsole((sql) => server.sql(sql)) : null;

function startTheme() {
  const saved = remembered("localStorage", "prlake-theme");
  const darkSystem = matchMedia("(prefers-color-scheme: dark)");
  const system = () => (darkSystem.matches ? "dark" : "light");
  const current = () => saved.get() ?? system();
  function apply() {
    document.documentElement.dataset.theme = current();
    configure(byId("theme"), { "aria-pressed": current() === "dark" });
  }
  byId("theme").addEventListener("click", () => {
    const other = current() === "dark" ? "light" : "dark";
    // Choosing the system's own theme clears the preference, so that the page follows the system again.
    saved.set(other === system() ? null : other);
    apply();
  });
  darkSystem.addEventListener("change", apply);
  apply();
}

function ago(days) {
  const [size, unit] = days >= 730 ? [365, "year"] : days >= 60 ? [30.4, "month"] : [1, "day"];
  return days < 1 ? "under a day ago" : `${counted(Math.floor(days / size), unit)} ago`;
}

function dataAge(asOf) {
  const days = (Date.now() - Date.parse(asOf)) / DAY_MS;
  const isStale = days > STALE_DAYS;
  return [isStale && glyph("unknown"), html("span", { class: isStale ? "warning" : null }, `Newest change ${dayOf(asOf)}, ${ago(days)}`)];
}

// Clears the previous data from the page, cancels the questions about it, and shows `state` instead.
function clearPage(state, { keepsPicker = false } = {}) {
  sqlConsole?.clear();
  server?.close();
  shownRepo = server = null;
  shown = {};
  document.title = "prlake";
  ["headline", "remarks", "ignored", "branches", "matrix", "plan", "charts", "tiles", "pull-panels", "periods", "age", "provenance", "repo-name"]
    .forEach((id) => fill(byId(id)));
  ["report", "plan", "sign-in", "open-console", "refresh"].forEach((id) => (byId(id).hidden = true));
  if (!keepsPicker) fill(byId("repo-picker")).hidden = byId("pages").hidden = true;
  byId("forget-token").hidden = !hasToken();
  fill(byId("page-state"), state);
}

function showData(data) {
  if (!data.repos.length) {
    clearPage(hasToken()
      ? notice("No repository to show", "The lake is empty, or this token may read none of it.")
      : notice("The lake is empty", "Fill it with `prlake ingest PATH` or `prlake ingest URL`."));
    byId("refresh").hidden = !isServed;
    return;
  }
  clearPage();
  useWording(data.wording);
  const page = (askedPage = currentPage());
  const isWholeLake = data.repo === null;
  const name = data.repo ?? "All repositories";
  shownRepo = data.repo ?? WHOLE_LAKE;
  if (isServed) {
    server = isWholeLake ? null : connection(data.repo, showRefusal);
    // The default repository changes as the lake grows, and differs from token to token.
    address.write({ repo: (askedRepo = shownRepo) });
  }
  document.title = printable([page === "pulls" && "Pull requests", name, "prlake"].filter(Boolean).join(" · "));
  byId("report").hidden = false;
  byId("refresh").hidden = !isServed;
  ["console", "open-console"].forEach((id) => (byId(id).hidden = !server));
  ["backports", "pulls"].forEach((id) => (byId(id).hidden = id !== page));
  byId("pages").hidden = !isServed && isWholeLake;
  markPage();
  if (isServed && (data.repos.length > 1 || isWholeLake)) {
    const option = (value, label = value) => Object.assign(html("option", {}, label), { value });
    const options = [page === "pulls" && option(WHOLE_LAKE, "All repositories"), data.repos.map((repo) => option(repo))];
    Object.assign(fill(byId("repo-picker"), options), { hidden: false, value: shownRepo });
  } else fill(byId("repo-name"), name);

  const asOf = page === "pulls" ? data.pulls.merges?.items?.[0]?.newest : data.panels.branches?.items?.[0]?.as_of;
  fill(byId("age"), asOf && dataAge(asOf));
  fill(byId("provenance"),
    `Snapshot ${data.snapshot}, read on ${dayOf(data.generated_at)} at ${new Date(data.generated_at).toISOString().slice(11, 16)} UTC. `,
    page === "backports" && "Verdicts compare text: they say whether a fix is on a branch, not whether the branch has the bug.");
  shown = page === "pulls" ? showPulls(data, isServed ? switchRepo : null) : showBackports(data, server);
}

function markPage() {
  for (const tab of byId("pages").children) tab.ariaCurrent = tab.dataset.page === currentPage() ? "page" : null;
}

// Unlike a filter, this makes an entry in the browser's history.
function switchPage(page) {
  if (page === currentPage()) return;
  const { repo, ...others } = address.read();
  location.hash = address.hashOf({ ...others, repo: repo === WHOLE_LAKE ? null : repo, page: page === "pulls" ? page : null });
}

// Drops the token, and all that was read or typed with it.
function forgetToken() {
  savedToken.set(null);
  sqlConsole.reset();
  // A link that was opened before signing in is still to be followed.
  if (shownRepo !== null) address.replace({});
  clearPage();
}

function askForToken(problem) {
  forgetToken();
  byId("sign-in").hidden = false;
  fill(byId("token-error"), problem);
  byId("token").focus();
}

function showRefusal(error, repo) {
  if (error.status === 401) return askForToken(hasToken() && "The server does not know this token.");
  const isWrongRepo = repo && [400, 403, 404].includes(error.status);
  const action = isWrongRepo ? button("Show another repository", () => switchRepo(null)) : button("Try again", load);
  clearPage(failure("The dashboard could not be loaded", error, action));
}

async function load() {
  const [turn, { repo }, focused] = [++latestLoad, address.read(), document.activeElement];
  const main = document.querySelector("main");
  const isPulls = currentPage() === "pulls";
  if (repo !== shownRepo || currentPage() !== askedPage) {
    clearPage(notice(isPulls ? "Counting the pull requests…" : "Checking the branches…"), { keepsPicker: true });
    byId("repo-picker").value = repo ?? "";
    markPage();
  }
  [askedRepo, askedPage] = [repo, currentPage()];
  const query = isPulls && repo === WHOLE_LAKE ? "?all_repos=true" : repo ? `?${new URLSearchParams({ repo })}` : "";
  main.ariaBusy = "true";
  const { data, error } = await request(`v1/dashboard${isPulls ? "/pulls" : ""}${query}`)
    .then((data) => ({ data }), (error) => ({ error }));
  if (turn !== latestLoad) return;
  main.ariaBusy = null;
  if (error) return showRefusal(error, repo);
  showData(data);
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
}

// Filters are about one repository, and could hide the gaps of the next.
function switchRepo(repo) {
  const { page, by } = address.read();
  address.replace({ repo, page, by });
  load();
}

function signIn(event) {
  event.preventDefault();
  const token = byId("token").value.trim();
  byId("token").value = "";
  // `fetch` throws on a header with other characters, which would look like a server that is down.
  if (!/^[\x21-\x7e]+$/.test(token)) return askForToken("A token has no spaces, and only ASCII characters.");
  savedToken.set(token);
  load();
}

function focusSearch(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !shown.matrix || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  byId("search").focus();
}

startTheme();
addEventListener("keydown", focusSearch);
addEventListener("focusin", ({ target }) => shown.matrix?.uncover(target));
addEventListener("hashchange", () => {
  // An address with no repository stays with the one that is shown.
  const staysShown = shownRepo !== WHOLE_LAKE || currentPage() === "pulls";
  if (isServed && !address.read().repo && staysShown) address.write({ repo: shownRepo });
  const isOtherPage = currentPage() !== askedPage;
  if (isServed && (isOtherPage || address.read().repo !== askedRepo)) load();
  else if (isOtherPage) showData(embedded);
  else shown.follow?.();
});
for (const tab of byId("pages").children) configure(tab, { onclick: () => switchPage(tab.dataset.page) });
if (isServed) {
  configure(byId("sign-in"), { onsubmit: signIn });
  configure(byId("refresh"), { onclick: load });
  configure(byId("repo-picker"), { onchange: ({ target }) => switchRepo(target.value) });
  configure(byId("forget-token"), {
    onclick() {
      forgetToken();
      switchRepo(null);
    },
  });
  load();
} else showData(embedded);
