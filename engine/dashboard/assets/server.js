// Talks to the server.

const savedToken = remembered("sessionStorage", "prlake-token");

// A double would round a 64-bit id, so such a number keeps its digits as text.
const keepDigits = (_, value, context) =>
  typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source) ? context.source : value;

// Gives the reply's JSON, or throws an error that has the reply's `status`.
async function request(path, body, signal) {
  const token = savedToken.get();
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { "Content-Type": "application/json" }) };
  const reply = await fetch(path, { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), cache: "no-store", signal })
    .catch(() => Promise.reject(new Error("The server did not answer.")));
  if (reply.ok) return body ? JSON.parse(await reply.text(), keepDigits) : reply.json();
  const refusal = await reply.json().catch(() => null);
  const message = refusal?.error?.message ?? `The server answered with status ${reply.status}.`;
  throw Object.assign(new Error(message), { status: reply.status });
}

// The questions about one repository. `close` cancels those that are running, and fails any later one.
function connection(repo, onUnauthorized) {
  const closing = new AbortController();
  const ask = (route, body) =>
    request(`v1/${route}`, { ...body, repo }, closing.signal).catch((error) => {
      if (error.status === 401 && !closing.signal.aborted) onUnauthorized(error);
      throw error;
    });
  return {
    sql: (sql) => ask("sql", { sql }),
    verdicts: (commit, branch) => ask("code.backport_gap", { commit, branch }),
    plan: (branch) => ask("code.backport_plan", { branch }),
    close: () => closing.abort(),
  };
}
