// Who is causing this?
const { assert, test, fs, Site, denied, markup, phone, desk, open, button, sees, textsOf, press, loadsList, inView, look } = require("./harness");

const names = (page) => textsOf(page, ".users tbody a");

test("alerts come first and lead to their runs; users are sorted and searched; the load is plotted", async (t) => {
  const site = await new Site(t, ["ada", "bob", "eve"]).start("--user-runs", "1", "--workspace-quota", "4MiB");
  await site.check("eve", "print('harmless')");
  for (let i = 0; i < 10; i++) await site.check("eve", `${denied} # ${i}`);
  await site.check("eve", `${denied} # afterwards`);
  await site.run("ada", "import sys\nopen('table', 'wb').write(bytes(len(sys.argv) * 3 << 20))");
  await site.run("bob", "import time\nwhile time.process_time() < 0.6:\n    pass");
  await site.run("bob", "import time\ntime.sleep(9)", { limits: { timeout: 0.1 } });
  await site.begin("ada", "import sys, time\nrows = b'x' * (len(sys.argv) * 205 << 20)\ntime.sleep(200)");
  await site.begin("ada", `# ${markup}`, "queued");

  const page = await open(t, site.url, { viewport: phone });
  assert(await inView(page.locator(".alert")), "the alert is not on a phone's first screen");
  await page.setViewportSize(desk);
  await sees(page, ".run figure.deny", "of 256 MiB");
  await sees(page, "#state", "1 running, 1 queued");
  await sees(page, ".run pre", markup);
  const plots = await textsOf(page, ".load figcaption strong");
  assert.deepEqual(plots, ["3", "11", "1", "288 MiB at most", "1 at most"]);
  for (const plot of await page.locator(".load svg").all()) assert(await plot.locator("rect:not([height='0'])").count() > 0);
  await look(page, "overview");

  for (const [sort, heaviest] of [["denials", "eve"], ["limit_hits", "bob"], ["bytes", "ada"], ["memory", "ada"], ["checks", "eve"], ["name", "ada"]]) {
    await page.getByLabel("Sort by").selectOption(sort);
    assert.equal((await names(page))[0], heaviest, sort);
  }
  await page.locator("[data-sort=runs]").click();
  assert.deepEqual(await names(page), ["bob", "ada", "eve", "ops"]);
  assert.deepEqual(await textsOf(page, ".users .group"), ["Now", "Last hour", "Quota"]);
  await page.locator("select[name=period]").selectOption("24h");
  await sees(page, ".users .group", "Last 24 hours");
  await page.getByLabel("Search").fill(" EV");
  assert.deepEqual(await names(page), ["eve"]);

  await loadsList(page, () => page.locator(".alert", { hasText: "10 denials" }).click());
  const raisers = await textsOf(page, "#past .outcome");
  assert.equal(raisers.length, 10);
  assert(raisers.every((row) => /process-spawn[^]*# \d$/.test(row)), raisers.join());
  assert.match(raisers[0], /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC/);
  await look(page, "alert-runs");
});

test("long names that differ only at their ends are readable, at 1280 px and on a phone", async (t) => {
  const long = ["a", "b"].map((end) => `data-science-team-nightly-agent-eu-00${end}`);
  assert.equal(long[0].length, 38);
  const site = await new Site(t, [...long, "W".repeat(64)]).start();
  for (let i = 0; i < 10; i++) await site.check(long[0], denied);
  await site.begin(long[1]);
  await site.ask("ops", "POST", `/v1/admin/users/${long[0]}/kill`);
  const page = await open(t, site.url);
  for (const size of [desk, phone]) {
    await page.setViewportSize(size);
    const faults = await page.evaluate(() => {
      const parts = [...document.querySelectorAll("main .name, main .action, main td.number, main .badge")].filter((part) => part.checkVisibility());
      const extent = (part) => {
        const range = new Range();
        range.selectNodeContents(part);
        return (part.matches(".action") ? part : range).getBoundingClientRect();
      };
      const boxes = parts.flatMap((part) => (part.matches("a") ? [...part.getClientRects()] : [extent(part)]).map((box) => ({ part, box })));
      const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
      return boxes.filter(({ part, box }) => box.right > innerWidth || part.scrollWidth > part.clientWidth + 1 && part.clientWidth > 0 ||
        boxes.some((other) => other.part !== part && meet(box, other.box))).map(({ part }) => part.outerHTML);
    });
    assert.deepEqual(faults, [], `cut off or covered at ${size.width} px`);
  }
  for (const name of long) assert((await names(page)).includes(name));
  await look(page, "long-names");
});

test("a suspended user is shown after their token is revoked and the server restarts", async (t) => {
  const site = await new Site(t, ["ada", "eve"]).start();
  const page = await open(t, site.url);
  await press(page, "Suspend eve", "Suspend");
  await sees(page, ".notice.done", "Suspended eve");
  site.command("token", "revoke", "eve");
  await site.stop();
  await site.start();
  await page.reload();
  await button(page, "1 user suspended").click();
  assert.match((await textsOf(page, ".users tbody th"))[0], /eve\s+suspended\s+no token/);
  await press(page, "Resume eve", "Resume");
  await sees(page, ".notice.done", "Resumed eve");
  assert.deepEqual((await site.status()).users.map((user) => user.user), ["ada", "ops"]);
});

test("a damaged record affects only its user", async (t) => {
  const site = await new Site(t, ["ada", "bob", "eve"]).start();
  for (const user of ["bob", "eve"]) await site.run(user, "print(1)");
  await site.stop();
  fs.writeFileSync(`${site.state}/usage/eve.json`, "{ damaged");
  fs.writeFileSync(`${site.state}/usage/ops.json`, "");
  fs.appendFileSync(`${site.state}/past/bob/runs.jsonl`, "damaged\n");
  await site.start();
  const { answer } = await site.begin("ada");
  const page = await open(t, site.url);
  await sees(page, ".troubles li", /eve has a damaged record: .*usage\/eve.json/);
  await sees(page, ".troubles li", /bob has a damaged record: line 2 of .*runs.jsonl/);
  assert.deepEqual((await textsOf(page, "#recent .name")), ["eve", "bob"]);
  await look(page, "damaged");
  await press(page, "Suspend ada", "Suspend");
  assert.equal((await answer).run.status, "cancelled");
  assert.equal((await site.run("eve", "print(1)")).http, 500);
  assert.equal((await site.run("bob", "print(1)")).run.stdout, "1\n");
  fs.rmSync(`${site.state}/usage/eve.json`);
  assert.equal((await site.run("eve", "print(1)")).run.stdout, "1\n");
});
