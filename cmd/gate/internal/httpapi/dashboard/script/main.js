
const refreshMilliseconds = 1000;
const defaultSettings = () => ({ period: "1h", search: "", sort: "cpu", page: 0 });

let settings = defaultSettings();
let view = null;
let latestStatus = null; // the latest that has arrived
let lost = false;
let refreshes = 0, refreshShown = 0;

const signedIn = () => sessionStorage.getItem(adminURL) !== null;

function showHeader() {
  const queued = latestStatus?.runs.filter((run) => run.state === "queued").length;
  const [tone, word] = lost ? ["deny", "no connection"] : { ok: ["allow", "admitting"], paused: ["deny", "paused"], draining: ["warn", "draining"] }[latestStatus?.mode] ?? [];
  const here = (isHere) => isHere && "page", onPast = location.hash.startsWith("#/runs");
  show(byId("state"), word && badge(tone, word), latestStatus && !lost && h("span.muted",
    `${latestStatus.runs.length - queued} running, ${queued} queued`,
    h("span.wide", `, ${size(latestStatus.memory_reserved_bytes)} of ${size(latestStatus.memory_budget_bytes)} reserved`),
    latestStatus.replicas && h("span.wide", `, ${several(latestStatus.replicas.length, "replica")}`)));
  show(byId("controls"), signedIn() && [
    h("nav", { "aria-label": "Pages" },
      h("a", { href: "#/", "aria-current": here(!onPast) }, "Overview"), h("a", { href: "#/runs", "aria-current": here(onPast) }, "Past runs"),
      h("button.link", { id: "sign-out" }, "Sign out")),
    actionButton(latestStatus?.mode === "paused" && !lost ? "resumeAll" : "killAll"),
  ]);
  document.body.classList.toggle("lost", lost);
  document.title = [lost && "No connection", view && visible(view.title), "gate"].filter(Boolean).join(" · ");
}

function openView() {
  if (!signedIn()) return;
  const [, id, query] = location.hash.match(/^#\/runs(?:\/(\w+)|\??(.*))$/) ?? [];
  const first = view === null;
  view = id ? runView(id) : present(query) ? pastView(new URLSearchParams(query)) : overview(settings);
  byId("view").replaceChildren(...nodesOf(view.elements));
  byId("sign-in").hidden = true;
  if (latestStatus) view.update(latestStatus);
  showHeader();
  scrollTo(0, 0);
  if (!first) document.querySelector("main section:not([hidden]) h2").focus({ preventScroll: true });
}

// Answers may overtake each other, and an older one must not undo what a newer one has shown.
async function refresh() {
  if (!signedIn()) return;
  const number = ++refreshes, { period } = settings, { signal } = session;
  const answer = await request("GET", `status?period=${period}`).catch((failure) => failure);
  if (signal.aborted || number < refreshShown) return;
  refreshShown = number;
  if (answer.code === "unauthorized") return signOut("The server does not know that token. It may be mistyped or revoked.");
  if (answer.code === "forbidden") return signOut("That token is not an admin's.");
  lost = answer instanceof Failure;
  if (!lost) latestStatus = { ...answer, period };
  show(byId("connection"), lost && `${answer.code ? "No status" : "No connection"}: ${answer.message}. ${latestStatus ? `What you see is from ${moment(latestStatus.time)}. ` : ""}Trying again.`);
  if (!view) openView();
  else if (!lost) keepingAim(() => view.update(latestStatus));
  showHeader();
}

// The results of actions stay if it is the server that ends the session, since one may just have failed for that reason.
function signOut(reason) {
  sessionStorage.removeItem(adminURL);
  session.abort();
  [session, settings, view, latestStatus, lost] = [new AbortController(), defaultSettings(), null, null, false];
  byId("confirm").close();
  for (const id of ["view", "connection", "question", "consequence"]) show(byId(id));
  if (!reason) show(byId("notices"));
  show(byId("sign-in-problem"), reason);
  showHeader();
  byId("sign-in").hidden = false;
  byId("token").focus();
}

async function keepRefreshing() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(keepRefreshing, refreshMilliseconds);
  }
}

byId("sign-in").onsubmit = async (event) => {
  event.preventDefault();
  const token = cleanToken(byId("token").value);
  byId("token").value = "";
  show(byId("sign-in-problem"), !token && "That is not a token. A token is gate_ followed by letters and digits.");
  if (!token) return;
  sessionStorage.setItem(adminURL, token);
  await refresh();
  if (view) document.querySelector("header a").focus();
};
byId("controls").onclick = ({ target }) => {
  if (target.id !== "sign-out") return;
  history.replaceState(null, "", location.pathname);
  signOut();
};
addEventListener("hashchange", openView);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

// The header and the notices lie over the page, and must never cover what has the focus.
const bars = new ResizeObserver(() => {
  for (const tag of ["header", "footer"]) document.documentElement.style.setProperty(`--${tag}`, `${document.querySelector(tag).offsetHeight}px`);
});
for (const bar of document.querySelectorAll("header, footer")) bars.observe(bar);

if (!signedIn()) signOut();
keepRefreshing();
