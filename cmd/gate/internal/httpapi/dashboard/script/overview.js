
const alertsAtFirst = 3;

// What selects the runs that raised an alert, beside its user and its window.
const alertFilters = { denials: { verdict: "deny" }, limit_hits: { status: "limit" } };

function alertRow(alert) {
  const href = pastAddress({ user: alert.user, ...alertFilters[alert.signal], since: alert.since, until: alert.time });
  return h("a.alert", { href, "data-key": alertKey(alert) },
    h("strong.name", alert.user), h("span", alert.message), timeOf(alert.time), h("span.link", "Show the runs"));
}

const alertKey = (alert) => `${alert.time} ${alert.user} ${alert.signal}`;

function alertsSection(showSuspended) {
  const list = new SteadyList("div.panel", alertKey), troubles = h("ul.troubles"), more = h("button", { hidden: "" });
  let latest, all = false;

  function update(status) {
    latest = status;
    const alerts = list.arrange(all ? status.alerts : status.alerts.slice(0, alertsAtFirst));
    show(list.element, alerts.length ? alerts.map(alertRow) : empty("No user has jumped above their usual level."));
    more.hidden = status.alerts.length <= alertsAtFirst;
    show(more, all ? "Show fewer" : `Show all ${status.alerts.length}`);
    const damaged = status.users.filter((user) => user.problem), suspended = status.users.filter((user) => user.suspended);
    show(troubles,
      status.replicas?.filter(({ mode }) => mode === "unreachable").map(({ name }) => h("li", `Replica ${name} does not answer, so its live runs are missing here.`)),
      damaged.slice(0, alertsAtFirst).map((user) => h("li", userLink(user.user), ` has a damaged record: ${user.problem}`)),
      damaged.length > alertsAtFirst && h("li", `${counted(damaged.length - alertsAtFirst)} more users have one.`),
      suspended.length > 0 && h("li", { "data-key": "suspended" }, h("button.link", `${several(suspended.length, "user")} suspended`)));
  }

  more.onclick = () => {
    all = !all;
    list.release();
    update(latest);
  };
  troubles.onclick = ({ target }) => void (target.matches("button") && showSuspended());
  const element = h("section", { id: "alerts" }, h("div.title", heading("Alerts of the last 24 hours"), more), list.element, troubles);
  return { element, update };
}

function loadPlot(status, name, key, { tone, format = counted, peak = false, of }) {
  const values = status.load.map((point) => point[key]), most = Math.max(...values);
  const minutes = (Date.parse(status.load[1].time) - Date.parse(status.load[0].time)) / 60000;
  const amount = peak ? `${format(most)} at most` : format(values.reduce((sum, value) => sum + value));
  const scale = of ? `of ${format(of)}` : peak ? "waiting runs" : most ? `up to ${format(most)} in ${minutes} min` : "in the period";
  const bars = status.load.map(({ time, [key]: value }, index) => {
    const height = value && Math.max(40 * value / Math.max(of ?? 0, most), 1);
    return h("rect", { x: index + 0.1, width: 0.8, y: 40 - height, height }, h("title", `${moment(time)}: ${format(value)}`));
  });
  return h("figure.panel", { class: tone, "data-key": key },
    h("figcaption", h("span.muted", name), h("strong", amount), h("span.muted", scale)),
    h("svg", { viewBox: `0 0 ${values.length} 40`, preserveAspectRatio: "none", role: "img", "aria-label": `${name}: ${amount}` }, bars));
}

function loadSection(settings) {
  const plots = h("div.load"), span = h("p.muted"), period = choice("period", "Period", periods, settings.period);
  period.onchange = (event) => {
    settings.period = event.target.value;
    refresh();
  };
  function update(status) {
    show(span, `From ${moment(status.since)} to ${moment(status.time)}`);
    show(plots,
      loadPlot(status, "Runs", "runs", { tone: "running" }),
      loadPlot(status, "Denials", "denials", { tone: "deny" }),
      loadPlot(status, "Limit hits", "limit_hits", { tone: "warn" }),
      loadPlot(status, "Memory reserved", "memory_reserved_bytes", { tone: "running", format: size, peak: true, of: status.memory_budget_bytes }),
      loadPlot(status, "Queue", "queued", { tone: "warn", peak: true }));
  }
  return { element: h("section", { id: "load" }, h("div.title", heading("Load"), period), plots, span), update };
}

// These show only to the keyboard.
function jumps(sections) {
  return h("nav.jumps", { "aria-label": "Sections" }, Object.entries(sections).map(([name, section]) => {
    const button = h("button", `Skip to ${name}`);
    button.onclick = () => section.querySelector("h2").focus();
    return button;
  }));
}

function overview(settings) {
  const users = usersSection(settings), load = loadSection(settings);
  const alerts = alertsSection(() => {
    users.change({ sort: "suspended" });
    users.element.querySelector("h2").focus();
  });
  const live = new LiveRuns(), recent = new SteadyList("div.panel", (outcome) => outcome.id);
  const running = h("section", { id: "live" }, heading("Running now"), live.element);
  const verdicts = h("section", { id: "recent" },
    heading("Latest verdicts"), recent.element, h("p.pager", h("a", { href: "#/runs" }, "All past runs and checks")));
  return {
    title: "Overview",
    elements: [jumps({ users: users.element, "live runs": running, verdicts }), alerts.element, load.element, users.element, running, verdicts],
    update(status) {
      for (const section of [alerts, load, users]) section.update(status);
      live.show(status.runs);
      const outcomes = recent.arrange(status.recent);
      show(recent.element, outcomes.length ? outcomes.map(outcomeRow) : empty("No code has been judged yet."));
    },
  };
}
