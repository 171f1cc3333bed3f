
const numbered = (number, text, level) => h("div.source", { class: level, "data-line": number }, h("code", text));
const part = (title, ...content) => h("section", heading(title), content);
const facts = (pairs) => h("dl.panel", pairs.filter(([, value]) => present(value)).map(([name, value]) => h("div", h("dt", name), h("dd", value))));

function gone(what, flag) {
  return empty(`The ${what} is gone. It was held only in memory, where a restart or newer runs remove it. A server with ${flag} stores it.`);
}

function findingItem(finding, line) {
  return h("li.finding",
    h("div.line", badge(finding.level), h("code", finding.rule), h("span.name", placeOf(finding)), finding.runtime && h("span.muted", "while it ran")),
    h("p", finding.message), line && numbered(finding.line, line, finding.level));
}

function findingsPart({ findings, finding_lines, findings_omitted }) {
  return findings.length > 0 && part("Findings",
    h("ul.panel", findings.map((finding, index) => findingItem(finding, finding_lines?.[index] || null))),
    findings_omitted && h("p.muted", `${counted(findings_omitted)} more were not kept.`));
}

// A notebook's findings count lines within a cell, so they mark nothing here.
function codePart({ code, code_omitted, findings, path }) {
  if (!present(code)) return part("Code", gone("code", "--audit-code"));
  const levels = new Map(findings.filter((finding) => finding.path === path && !finding.cell).reverse().map(({ line, level }) => [line, level]));
  const lines = code.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/);
  return part("Code", h("div.panel.listing", lines.map((text, index) => numbered(index + 1, text, levels.get(index + 1)))),
    code_omitted && h("p.muted", `The last ${size(code_omitted)} were not kept.`));
}

function outputPart(outcome) {
  if (!present(outcome.stdout)) return part("Output", gone("output", "--keep-output"));
  const streams = ["stdout", "stderr", "value_repr"].filter((name) => outcome[name]).map((name) => h("div.stream", { id: name },
    h("h3", name.replace("_repr", "")), h("pre", outcome[name]),
    outcome[`${name}_omitted`] && [h("p.muted", `${size(outcome[`${name}_omitted`])} in between were not kept.`), h("pre", outcome[`${name}_end`])]));
  return part("Output", streams.length ? h("div.streams", streams) : empty("It printed nothing."), outcome.notes?.map((note) => h("p.muted", note)));
}

function usagePart({ usage }) {
  return part("Usage", facts([
    ["Wall time", seconds(usage.wall_seconds)], ["CPU time", seconds(usage.cpu_seconds)], ["Peak memory", size(usage.peak_memory_bytes)],
    ["Processes", usage.peak_processes], ["Read", size(usage.bytes_read)], ["Written", size(usage.bytes_written)],
    ["Blocked system calls", usage.blocked_syscalls?.join(", ") || "none"],
  ]));
}

function hostsPart({ usage, open_network }) {
  const hosts = usage.network?.hosts ?? [];
  return part("Hosts", hosts.length === 0
    ? empty(open_network ? "The whole network was granted, so its connections were not recorded." : "It reached no host.")
    : h("ul.panel.rows", hosts.map((host) => h("li.line",
      h("code.name", host.port ? `${host.host}:${host.port}` : host.host),
      host.refusals > 0 && badge("deny", `${counted(host.refusals)} refused`),
      host.connections > 0 && h("span.muted",
        `${several(host.connections, "connection")}, ${size(host.bytes_sent)} sent, ${size(host.bytes_received)} received`)))));
}

function filesPart({ changes = [], set_aside = [], changes_omitted, history }) {
  const row = (aside) => ({ kind, path, size: bytes }) => h("li.line",
    badge(kind === "deleted" ? "deny" : "muted", kind), h("code.name", path),
    kind !== "deleted" && h("span.muted", size(bytes)), aside && badge("warn", "set aside"));
  const rows = [...changes.map(row(false)), ...set_aside.map(row(true))];
  return part("Files", rows.length ? h("ul.panel.rows", rows) : empty("It changed no file."),
    changes_omitted && h("p.muted", `${counted(changes_omitted)} more are not listed.`),
    history && h("p.muted", "The entry in the user's history is ", h("code", history), "."));
}

function outcomeParts(outcome) {
  const { limit, stopped } = outcome;
  return [
    facts([
      ["User", userLink(outcome.user)], ["Kind", outcome.action], ["Verdict", badge(outcome.verdict)],
      ["Ending", outcome.action !== "check" && [ending(outcome), limit && ` of ${limit.value}`, stopped && ` because ${stopped}`]],
      ["Received", timeOf(outcome.started)], ["Ended", timeOf(outcome.time)], ["Replica", outcome.replica],
    ]),
    findingsPart(outcome), codePart(outcome),
    outcome.usage && [outputPart, usagePart, hostsPart, filesPart].map((makePart) => makePart(outcome)),
  ];
}

function runView(id) {
  const body = h("div.parts", empty("Loading…")), live = new LiveRuns();
  let running, loaded = false;
  const load = loader(`runs/${encodeURIComponent(id)}`, (outcome) => {
    loaded = true;
    live.element.remove();
    show(body, outcomeParts(outcome));
  }, (failure) => show(body, running && failure.code === "not_found"
    ? [codePart({ code: running.code, findings: [] }), empty("More of its code, its findings and its output appear here when it ends.")]
    : h("p.empty.deny", `This run cannot be shown: ${failure.message}.`)));
  return {
    title: `Run ${id}`,
    elements: [h("section.parts", h("h2.name", { tabindex: -1 }, `Run ${id}`), live.element, body)],
    update(status) {
      if (loaded) return;
      running = status.runs.find((run) => run.id === id);
      if (running || live.items.length > 0) live.show(running ? [running] : []);
      load();
    },
  };
}
