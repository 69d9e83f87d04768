// The view's settings, kept in the URL's hash so that a link shows what its sender saw.

// As `repo`, on the page of pull requests.
const WHOLE_LAKE = "*";

const address = {
  read: () => Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
  write: (changes) => address.replace({ ...address.read(), ...changes }),
  hashOf({ repo, page, ...others }) {
    const pairs = Object.entries({ repo, page, ...others }).filter(([, value]) => isPresent(value));
    return String(new URLSearchParams(pairs)).replaceAll("%2C", ",").replaceAll("%2F", "/");
  },
  replace(settings) {
    const hash = address.hashOf(settings);
    try {
      history.replaceState(null, "", hash ? `#${hash}` : location.pathname + location.search);
    } catch {
      // Safari limits how often this may be done, and so do sandboxed frames. The view does not depend on it.
    }
  },
};

const showIgnored = (ignored) =>
  fill(byId("ignored"), ignored.map((what) => html("p", { class: "warning" }, glyph("unknown"), `The address names ${what}. It is ignored.`)));

// Reads the address against what the page of backports has.
// `ignored` says, for each setting that cannot be shown, why not.
function readAddress({ repo, branches, columns, fixes }) {
  const asked = address.read();
  const ignored = [];
  const quoted = (text) => `“${text}”`;

  function column(name) {
    if (!name) return "";
    const named = (some) => some.find(({ branch }) => branch === name) ?? some.find(({ shortName }) => shortName === name);
    const found = named(columns);
    if (found) return found.branch;
    const why = named(branches)?.policy === "eol" ? "is at its end of life" : "is not in this report";
    ignored.push(`the branch ${quoted(name)}, which ${why}`);
    return "";
  }

  function isOneOf(names, kind, name) {
    if (name && !Object.hasOwn(names, name)) ignored.push(`the ${kind} ${quoted(name)}, which does not exist`);
    return Object.hasOwn(names, name);
  }

  if (asked.repo && asked.repo !== repo) ignored.push(`the repository ${quoted(asked.repo)}, which is not in this report`);
  const isNone = asked.verdict === "none";
  const states = isNone ? [] : (asked.verdict ?? "").split(",").filter((state) => isOneOf(STATES, "verdict", state));
  const filter = {
    states: new Set(states.length || isNone ? states : NEEDS_ACTION),
    branch: column(asked.branch),
    tier: isOneOf(TIERS, "tier", asked.tier) ? asked.tier : "",
    security: asked.security === "1",
    text: asked.q ?? "",
  };
  const entry = asked.fix && fixes.find(({ cell }) => cell.merge_sha.startsWith(asked.fix));
  if (asked.fix && !entry) ignored.push(`the fix ${quoted(asked.fix)}, which is not in this report`);
  const branch = entry && (asked.on ? column(asked.on) : entry.cell.branch);
  const plan = column(asked.plan);
  return { filter, selection: branch ? { ...entry, branch } : null, plan, ignored: [...new Set(ignored)] };
}
