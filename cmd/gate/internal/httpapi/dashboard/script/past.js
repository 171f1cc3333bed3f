
const any = ["", "Any"];
const same = (...values) => values.map((value) => [value, value]);

// Fetches path once, and again at each refresh until that has worked.
function loader(path, loaded, failed) {
  let settled = false, waiting = false;
  return async () => {
    if (settled || waiting) return;
    waiting = true;
    try {
      loaded(await request("GET", path));
      settled = true;
    } catch (failure) {
      settled = failure.code === "bad_request";
      failed(failure);
    }
    waiting = false;
  };
}

function filterForm(filter) {
  const text = (name, label, placeholder) =>
    h("label", h("span", label), h("input", { name, value: filter[name], placeholder, autocapitalize: "off", spellcheck: "false" }));
  const form = h("form.filters",
    text("user", "User", "Any"),
    choice("action", "Kind", [any, ...same("run", "step", "check")], filter.action ?? ""),
    choice("verdict", "Verdict", [any, ...same("deny", "warn", "allow")], filter.verdict ?? ""),
    text("rule", "Rule", "Any"),
    choice("status", "Status", [any, ["limit", "any limit"],
      ...same("exited", "signaled", "cancelled", "timeout", "cpu", "memory", "processes", "disk", "output", "network")], filter.status ?? ""),
    text("since", "From (UTC)", "2030-01-31 14:00, or 2h"), text("until", "Until (UTC)", "Now"),
    h("button.primary", "Show"));
  form.onsubmit = (event) => {
    event.preventDefault();
    const address = pastAddress(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()])));
    if (location.hash === address) openView();
    else location.hash = address;
  };
  return form;
}

function pastView(query) {
  const filter = Object.fromEntries(query), { user } = filter;
  const account = h("div"), live = new LiveRuns(), list = h("div.panel", { id: "past" }, empty("Loading…")), pager = h("p.line.pager");
  const load = loader(`runs?${query}`, ({ runs, next }) => {
    show(list, runs.length ? runs.map(outcomeRow) : empty("Nothing that is kept matches."));
    show(pager,
      filter.before && h("a", { href: pastAddress({ ...filter, before: "" }) }, "Newest"),
      next && h("a", { href: pastAddress({ ...filter, before: next }) }, "Older"));
  }, (failure) => show(list, h("p.empty.deny", `This list cannot be shown: ${failure.message}.`)));
  load();
  const running = h("section", { hidden: "" }, heading("Running now"), live.element);
  return {
    title: user ? `Runs of ${user}` : "Past runs",
    elements: [
      user && h("section", h("h2.name", { tabindex: -1 }, user), account), running,
      h("section", heading("Past runs and checks"), filterForm(filter), list, pager),
    ],
    update(status) {
      load();
      const found = usersOf(status).find((other) => other.user === user);
      show(account, found ? h("div.panel", usersTable([found], status)) : empty("Nobody of this name has a token."),
        found?.problem && h("ul.troubles", h("li", `A record is damaged: ${found.problem}`)));
      live.show(status.runs.filter((run) => run.user === user));
      running.hidden &&= live.items.length === 0;
    },
  };
}
