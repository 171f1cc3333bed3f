"use strict";

const refreshMilliseconds = 1000;
const byId = (id) => document.getElementById(id);
const clone = (id) => byId(id).content.firstElementChild.cloneNode(true);
const field = (root, name) => root.querySelector(`[data-field="${name}"]`);

// Users' text reaches the page only here. Characters that hide or reorder text are spelled out.
function fill(root, values) {
  for (const [name, value] of Object.entries(values)) {
    const text = String(value).replaceAll("\r\n", "\n").replace(
      /(?![\n\t])[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
    const element = field(root, name);
    if (element.textContent !== text) element.textContent = text;
  }
}

// Elements are kept between refreshes, so that selections, open rows and half-made clicks survive.
function showList(container, items, keyOf, create, update) {
  const old = new Map([...container.children].map((element) => [element.dataset.key, element]));
  const keys = new Set(items.map(keyOf));
  for (const [key, element] of old) if (!keys.has(key)) element.remove();
  items.forEach((item, index) => {
    const element = old.get(keyOf(item)) ?? create(item);
    element.dataset.key = keyOf(item);
    update?.(element, item);
    if (container.children[index] !== element) container.insertBefore(element, container.children[index] ?? null);
  });
}

const rounded = (amount) => String(Number(amount.toFixed(amount < 10 ? 1 : 0)));
const clock = (time) => new Date(time).toLocaleTimeString([], { hourCycle: "h23" });
const counted = (amount) => amount.toLocaleString();
const seconds = (amount) => amount < 600 ? `${rounded(amount)} s` : `${rounded(amount / 60)} min`;

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${rounded(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

// The plot spans the run so far; the dashed line, at nine tenths of the height, is the limit.
function showPlot(figure, run, name, key, limit, format) {
  const last = run.samples.at(-1)?.[key] ?? 0;
  const span = Math.max(run.samples.at(-1)?.seconds ?? 0, Math.min(run.limits.timeout, 10));
  const points = run.samples.map((sample) =>
    [100 * sample.seconds / span, Math.max(40 - 36 * sample[key] / limit, 0)]);
  const amount = `${format(last)} of ${format(limit)}`;
  fill(figure, { name, amount });
  figure.classList.toggle("near", last >= 0.8 * limit);
  figure.querySelector("svg").setAttribute("aria-label", `${name}: ${amount}`);
  figure.querySelector("polyline").setAttribute("points", [[0, 40], ...points].join(" "));
  figure.querySelector("polygon").setAttribute("points", [[0, 40], ...points, [points.at(-1)?.[0] ?? 0, 40]].join(" "));
}

function createRun(run) {
  const card = clone("run");
  fill(card, { user: run.user, code: run.code, id: `${run.action} ${run.id}` });
  card.querySelector(".plots").append(clone("plot"), clone("plot"));
  card.querySelector("button").onclick = () => act(`runs/${run.id}/kill`);
  return card;
}

function updateRun(card, run) {
  const time = run.state === "running" ? `${seconds(run.seconds)} of ${seconds(run.limits.timeout)}` : seconds(run.seconds);
  fill(card, { state: run.state, time });
  field(card, "state").className = `badge ${run.state}`;
  const [memory, cpu] = card.querySelectorAll("figure");
  showPlot(memory, run, "Memory", "memory_bytes", run.limits.memory, size);
  showPlot(cpu, run, "CPU time", "cpu_seconds", run.limits.cpu_time, seconds);
}

function showQuota(row, name, used, quota, format) {
  fill(row, { [name]: `${format(used)} of ${format(quota)}` });
  field(row, name).nextElementSibling.value = used / quota;
}

function updateUser(row, account) {
  const { user, checks, runs, denials, limit_hits, repls, suspended } = account;
  fill(row, { user, checks, runs, denials, limit_hits, repls });
  showQuota(row, "cpu", account.cpu_seconds, account.cpu_quota_seconds, seconds);
  showQuota(row, "bytes", account.workspace.bytes, account.workspace_quota.bytes, size);
  showQuota(row, "files", account.workspace.files, account.workspace_quota.files, counted);
  row.querySelector(".badge").hidden = !suspended;
  const button = row.querySelector("button");
  button.textContent = suspended ? "Resume" : "Kill user";
  button.className = suspended ? "primary" : "danger";
  button.onclick = () => suspended
    ? act(`users/${user}/resume`)
    : act(`users/${user}/kill`, `Kill all runs and REPLs of ${user}, and refuse new ones?`);
}

function createAlert(alert) {
  const item = clone("alert");
  fill(item, { user: alert.user, time: clock(alert.time), message: alert.message });
  return item;
}

function createFinding(finding) {
  const item = clone("finding");
  fill(item, { rule: finding.rule, line: `line ${finding.line}`, message: finding.message });
  field(item, "rule").className = finding.level;
  return item;
}

function createOutcome(outcome) {
  const row = clone("outcome");
  const { id, user, action, verdict, code, stdout, stderr } = outcome;
  const exited = outcome.status === "exited";
  const status = exited ? `exit ${outcome.exit_code}` : outcome.status ?? "";
  const first = code.trim().split(/\r?\n/).filter(Boolean).slice(0, 4).join(" ↵ ");
  fill(row, { id, user, action, verdict, code, stdout, stderr, status, first, time: clock(outcome.time) });
  field(row, "verdict").className = `badge ${verdict}`;
  field(row, "status").className = exited ? "muted" : "deny";
  row.querySelector(".findings").append(...outcome.findings.map(createFinding));
  return row;
}

function show(status) {
  const queued = status.runs.filter((run) => run.state === "queued").length;
  byId("mode").textContent = status.mode === "ok" ? "admitting" : status.mode;
  byId("mode").className = `badge ${status.mode}`;
  byId("summary").textContent = `${status.runs.length - queued} running · ${queued} queued · ` +
    `${size(status.memory_reserved_bytes)} of ${size(status.memory_budget_bytes)} RAM reserved`;
  byId("resume-all").hidden = status.mode !== "paused";
  byId("kill-all").hidden = status.mode === "paused";
  showList(byId("runs"), status.runs, (run) => run.id, createRun, updateRun);
  showList(byId("users"), status.users, (account) => account.user, () => clone("user"), updateUser);
  showList(byId("alerts"), status.alerts, (alert) => `${alert.time} ${alert.user} ${alert.signal}`, createAlert);
  showList(byId("recent"), status.recent, (outcome) => outcome.id, createOutcome);
}

function showSignedIn(signedIn) {
  for (const id of ["board", "controls", "mode", "summary"]) byId(id).hidden = !signedIn;
  byId("sign-in").hidden = signedIn;
}

let problemStaysUntil = 0;

function showProblem(text, milliseconds = 0) {
  if (!text && Date.now() < problemStaysUntil) return;
  problemStaysUntil = Date.now() + milliseconds;
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

function signOut() {
  sessionStorage.removeItem("token");
  showSignedIn(false);
}

async function request(method, path) {
  const response = await fetch(`v1/admin/${path}`, {
    method,
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}` },
    signal: AbortSignal.timeout(10000),
  });
  if (response.ok) return response;
  if (response.status === 401 || response.status === 403) signOut();
  throw new Error((await response.json()).error.message);
}

async function refresh() {
  if (!sessionStorage.getItem("token")) return;
  try {
    show(await (await request("GET", "status")).json());
    showSignedIn(sessionStorage.getItem("token") !== null);
    showProblem("");
  } catch (error) {
    showProblem(`Cannot get the server's status: ${error.message}`);
  }
}

async function act(path, question) {
  if (question && !confirm(question)) return;
  try {
    await request("POST", path);
  } catch (error) {
    showProblem(`That did not work: ${error.message}`, 8000);
  }
  await refresh();
}

async function keepRefreshing() {
  if (!document.hidden) await refresh();
  setTimeout(keepRefreshing, refreshMilliseconds);
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
  refresh();
};
byId("sign-out").onclick = signOut;
byId("kill-all").onclick = () => act("kill", "Kill every run and REPL, and pause admission?");
byId("resume-all").onclick = () => act("resume");
showSignedIn(sessionStorage.getItem("token") !== null);
keepRefreshing();
