// Names changes and advisories, and links them to their pages.

// The only place that makes a link from data. Anything but a web address leaves the label as plain text.
function link(url, label, attributes = {}) {
  if (!/^https?:\/\/[^\s/]/i.test(url ?? "")) return label;
  return html("a", { href: url, target: "_blank", rel: "noopener noreferrer", ...attributes }, label);
}

function advisoryLink(id) {
  const [, page] = [
    [/^CVE-/, "https://www.cve.org/CVERecord?id="],
    [/^GHSA-/, "https://github.com/advisories/"],
    [/^/, "https://osv.dev/vulnerability/"],
  ].find(([form]) => form.test(id));
  return link(page + encodeURIComponent(id), id);
}

// A fork's numbers and those of its upstream project are kept apart.
const numberOf = ({ pr_number: own, upstream_pr: upstream }) => (own ? `#${own}` : upstream && `upstream#${upstream}`);
const reference = (change) => numberOf(change) || change.merge_sha.slice(0, 7);

// Links to the forge. `changes` has the rows of that panel.
function forgeLinks(branches, changes) {
  const projects = new Map(branches.map((branch) => [branch.branch, branch]));
  const known = new Map(changes.map((change) => [change.merge_sha, change]));
  const pullUrl = (branch, pr) => projects.get(branch)?.pull_url?.replace("{}", pr);
  const commitUrl = (branch, sha) => projects.get(branch)?.commit_url?.replace("{}", sha);
  const commit = (branch, sha) => sha && link(commitUrl(branch, sha), code(shortSha(sha)));
  const pull = (branch, pr) => pr && link(pullUrl(branch, pr), `#${pr}`);
  const upstream = branches.find((branch) => branch.is_upstream)?.branch;
  const changeUrl = (branch, { pr_number: own, upstream_pr: theirs, merge_sha: sha }) =>
    own ? pullUrl(branch, own) : theirs ? pullUrl(upstream, theirs) : commitUrl(branch, sha);
  return {
    commit,
    pull,
    commitsOf: (sha) => known.get(sha)?.commits ?? [],
    fix: (fix, attributes) => link(changeUrl(fix.source_branch, fix), reference(fix), attributes),
    // A change's commit, number and title. `given` has the `branch` and whatever else is known without the panel.
    change(sha, given) {
      if (!sha) return null;
      const change = known.get(sha) ?? given;
      const name = numberOf(change);
      return [commit(change.branch, sha), name && [" ", link(changeUrl(change.branch, change), name)], change.title && [" ", html("bdi", {}, change.title)]];
    },
  };
}
