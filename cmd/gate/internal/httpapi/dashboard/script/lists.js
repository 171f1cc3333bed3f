
const lingerMilliseconds = 10000;
const gist = (code) => code.trim().split(/\s*[\r\n]\s*/).slice(0, 4).join(" ↵ ").slice(0, 160);

// The plot spans the run so far; the dashed line, at nine tenths of the height, is the limit.
function runPlot(run, name, key, limit, format) {
  const last = run.samples.at(-1);
  const used = last?.[key] ?? 0, amount = `${format(used)} of ${format(limit)}`;
  const span = Math.max(last?.seconds ?? 0, Math.min(run.limits.timeout, 10));
  const points = [[0, 40], ...run.samples.map((sample) => [100 * sample.seconds / span, Math.max(40 - 36 * sample[key] / limit, 0)])];
  return h("figure", { class: used >= 0.8 * limit ? "deny" : "running" },
    h("figcaption", h("span.muted", name), h("strong", amount)),
    h("svg", { viewBox: "0 0 100 40", preserveAspectRatio: "none", role: "img", "aria-label": `${name}: ${amount}` },
      h("polygon", { points: [...points, [points.at(-1)[0], 40]].join(" ") }),
      h("polyline", { points: points.join(" ") }), h("line", { x1: 0, y1: 4, x2: 100, y2: 4 })));
}

function runCard(run) {
  const { id, user, limits } = run, state = run.endedAt ? "ended" : run.state;
  return h("article.panel.run", { "data-key": id, class: state === "ended" && "over" },
    h("div.title", h("strong.name", user), actionButton("killRun", { user, id, action: run.action, code: gist(run.code) }, state === "ended")),
    h("div.line", badge(state), h("span.muted", `${run.action}, ${seconds(run.seconds)}`, run.state === "running" && ` of ${seconds(limits.timeout)}`, run.replica && `, on ${run.replica}`)),
    h("div.plots", runPlot(run, "Memory", "memory_bytes", limits.memory, size), runPlot(run, "CPU time", "cpu_seconds", limits.cpu_time, seconds)),
    h("pre", { tabindex: -1 }, run.code),
    h("a.id", { href: runAddress(id) }, id));
}

// A run that ends keeps its card for a while, and new ones join at the end, so that no card takes another's place unseen.
class LiveRuns extends SteadyList {
  constructor() {
    super("div.runs", (run) => run.id);
  }

  show(runs) {
    const fresh = new Map(runs.map((run) => [run.id, run])), known = new Set(this.items.map(this.keyOf)), held = this.held;
    this.items = this.items
      .map((run) => fresh.get(run.id) ?? { endedAt: performance.now(), ...run })
      .filter((run) => held || !run.endedAt || performance.now() - run.endedAt < lingerMilliseconds)
      .concat(runs.filter((run) => !known.has(run.id)));
    show(this.element, this.items.length ? this.items.map(runCard) : empty("Nothing is running."));
  }
}

function ending({ status, exit_code, limit, action }) {
  if (!status) return action !== "check" && h("span.muted", "did not run");
  if (status === "exited") return h("span.muted", `exit ${exit_code}`);
  return h("strong.deny", limit ? `${limit.name.replaceAll("_", " ")} limit` : status);
}

const placeOf = ({ path, cell, line }) => `${path}, ${cell ? `cell ${cell}, ` : ""}line ${line}`;

// The whole row is one link, and so one stop for the keyboard.
function outcomeRow(outcome) {
  const [first] = outcome.findings, more = outcome.findings.length + (outcome.findings_omitted ?? 0) - 1;
  return h("a.outcome", { href: runAddress(outcome.id), "data-key": outcome.id },
    timeOf(outcome.time), h("strong.name", outcome.user),
    h("span.line", badge(outcome.verdict), h("span.muted", outcome.action), ending(outcome)),
    h("span.gist",
      first && h("span", h("code", { class: first.level }, first.rule), ` ${placeOf(first)}`, more > 0 && h("span.muted", ` and ${counted(more)} more`)),
      present(outcome.code) ? h("code", gist(outcome.code)) : h("span.muted", "The code is gone.")));
}
