
const usersPerPage = 10;

// What users can be sorted by. A group says which time its figures cover; the period's is worded by the view.
const measures = [
  { key: "live", group: "Now", label: "Runs", of: (user) => user.live },
  { key: "memory", group: "Now", label: "Memory", of: (user) => user.memory, format: size },
  { key: "repls", group: "Now", label: "REPLs", of: (user) => user.repls },
  { key: "cpu", label: "CPU time", of: (user) => user.run_cpu_seconds, format: seconds },
  { key: "runs", label: "Runs", of: (user) => user.runs },
  { key: "checks", label: "Checks", of: (user) => user.checks },
  { key: "denials", label: "Denials", of: (user) => user.denials },
  { key: "limit_hits", label: "Limit hits", of: (user) => user.limit_hits },
  { key: "refusals", label: "Refused", of: (user) => user.refusals },
  { key: "peaks", label: "Memory peaks", of: (user) => user.run_memory_bytes, format: size },
  { key: "written", label: "Written", of: (user) => user.written_bytes, format: size },
  { key: "today", group: "Quota", label: "CPU today (UTC)", of: (user) => user.cpu_seconds, quota: (user) => user.cpu_quota_seconds, format: seconds },
  { key: "bytes", group: "Quota", label: "Disk", of: (user) => user.workspace.bytes, quota: (user) => user.workspace_quota.bytes, format: size },
  { key: "files", group: "Quota", label: "Files", of: (user) => user.workspace.files, quota: (user) => user.workspace_quota.files },
];

const periods = [["15m", "Last 15 minutes"], ["1h", "Last hour"], ["6h", "Last 6 hours"], ["24h", "Last 24 hours"]];
const groupOf = (measure, status) => measure.group ?? periods.find(([period]) => period === status.period)[1];
const labelOf = ({ label, quota }, group) => quota ? label : `${label}, ${group.toLowerCase()}`;

function usersOf(status) {
  const live = Map.groupBy(status.runs, (run) => run.user);
  return status.users.map((user) => {
    const runs = live.get(user.user) ?? [];
    return { ...user, live: runs.length, memory: runs.reduce((sum, run) => sum + (run.samples.at(-1)?.memory_bytes ?? 0), 0) };
  });
}

function measureCell(measure, user, status) {
  const { of, quota, format = counted } = measure, amount = of(user);
  return h("td.number", { class: amount === 0 && "zero", "data-label": labelOf(measure, groupOf(measure, status)) },
    format(amount), quota && h("meter", { value: amount / quota(user), high: 0.8, optimum: 0, title: `of ${format(quota(user))}` }));
}

function userRow(user, status) {
  return h("tr", { "data-key": user.user },
    h("th", { scope: "row" }, userLink(user.user), " ",
      user.suspended && badge("deny", "suspended"), " ", user.revoked && badge("muted", "no token"), " ", user.problem && badge("warn", "damaged record")),
    measures.map((measure) => measureCell(measure, user, status)),
    h("td.act", actionButton(user.suspended ? "resume" : "suspend", { user: user.user }, user.revoked && !user.suspended)));
}

// The headers sort on a click; the keyboard has the list beside the search, in one stop.
function usersTable(users, status, sort) {
  const groups = Map.groupBy(measures, (measure) => groupOf(measure, status));
  return h("table.users",
    h("thead",
      h("tr", h("td"), [...groups].map(([name, members]) => h("th.group", { colspan: members.length, scope: "colgroup" }, name)), h("td")),
      h("tr", h("th", { scope: "col", "data-sort": sort && "name" }, "User"),
        measures.map(({ key, label }) => h("th.number", { scope: "col", "data-sort": sort && key, "aria-sort": key === sort && "descending" }, label)), h("td"))),
    h("tbody", users.map((user) => userRow(user, status))));
}

// Ties go to the user who has done more at all, so that idle users come last under any measure.
function sortUsers(users, sort) {
  const byName = (a, b) => a.user.localeCompare(b.user, "en", { numeric: true });
  const requests = (user) => user.live + user.runs + user.checks + user.denials + user.refusals;
  const of = sort === "suspended" ? (user) => Number(user.suspended) : measures.find(({ key }) => key === sort)?.of;
  return users.sort(of ? (a, b) => of(b) - of(a) || requests(b) - requests(a) || byName(a, b) : byName);
}

// settings outlives the section, so that coming back from a user's past finds the search as it was.
function usersSection(settings) {
  const list = new SteadyList("div.panel", (user) => user.user);
  const search = h("input", { type: "search", value: settings.search, autocapitalize: "off", spellcheck: "false" });
  const sorts = measures.map((measure) => [measure.key, labelOf(measure, measure.group ?? "in the period")]);
  const sorting = choice("sort", "Sort by", [...sorts, ["suspended", "Suspended"], ["name", "Name"]], settings.sort);
  const count = h("span.muted", { role: "status" });
  const [previous, next] = ["Previous", "Next"].map((word) => h("button", { "aria-label": `${word} users` }, word));
  let latest;

  function update(status) {
    latest = status;
    const all = usersOf(status), wanted = settings.search.trim().toLowerCase();
    const found = sortUsers(all.filter((user) => user.user.toLowerCase().includes(wanted)), settings.sort);
    settings.page = Math.max(0, Math.min(settings.page, Math.ceil(found.length / usersPerPage) - 1));
    const first = settings.page * usersPerPage, users = list.arrange(found.slice(first, first + usersPerPage), all);
    show(list.element, users.length ? usersTable(users, status, settings.sort) : empty("No user's name contains that."));
    show(count, users.length > 0 && `${counted(first + 1)} to ${counted(first + users.length)} of ${several(found.length, "user")}`);
    previous.ariaDisabled = first === 0 || null;
    next.ariaDisabled = first + usersPerPage >= found.length || null;
  }

  function change(changes) {
    Object.assign(settings, { page: 0 }, changes);
    sorting.control.value = settings.sort;
    list.release();
    if (latest) update(latest);
  }

  search.oninput = () => change({ search: search.value });
  sorting.onchange = (event) => change({ sort: event.target.value });
  list.element.onclick = ({ target }) => void (target.dataset.sort && change({ sort: target.dataset.sort }));
  previous.onclick = () => change({ page: settings.page - 1 });
  next.onclick = () => change({ page: settings.page + 1 });
  const element = h("section", { id: "users" },
    h("div.title", heading("Users"), h("div.line", h("label", h("span", "Search"), search), sorting)),
    list.element, h("div.line.pager", count, previous, next));
  return { element, update, change };
}
