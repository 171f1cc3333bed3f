// What did they run?
const { assert, test, fs, Site, denied, markup, open, sees, textsOf, filter, loadsList, inView, look } = require("./harness");

async function openRun(page, site, id) {
  await page.goto(`${site.url}/#/runs/${id}`);
  await sees(page, "h2", `Run ${id}`);
  await sees(page, "dt", "Verdict");
}

const stored = (folder) => fs.readdirSync(folder, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile()).map((entry) => fs.readFileSync(`${entry.parentPath}/${entry.name}`, "utf8")).join();

test("each of 40 users' 8 runs can be opened, after many checks and a restart", async (t) => {
  const users = Array.from({ length: 40 }, (_, i) => `user-${i}`), site = await new Site(t, users).start();
  for (const user of users) {
    await Promise.all([site.run(user, `print('${user}')`), ...Array.from({ length: 7 }, () => site.run(user, denied))]);
  }
  for (let i = 0; i < 450; i++) await site.check("user-0", "1");
  await site.stop("SIGKILL");
  await site.start();
  const page = await open(t, `${site.url}/#/runs`);
  for (const user of users) {
    await loadsList(page, () => page.goto(`${site.url}/#/runs?user=${user}&action=run`));
    assert.deepEqual(await textsOf(page, "#past .name"), Array(8).fill(user));
  }
  await filter(page, { user: "user-0", action: "", verdict: "deny" });
  assert.equal(await page.locator("#past .outcome").count(), 7);
  await filter(page, { verdict: "", rule: "process-spawn" });
  assert.equal(await page.locator("#past .outcome").count(), 7);
  await filter(page, { rule: "", status: "exited" });
  assert.equal(await page.locator("#past .outcome").count(), 1);
  await filter(page, { since: "yesterday" });
  await sees(page, "#past", /cannot be shown: "since": "yesterday" is neither a time/);
});

test("a run's page", async (t) => {
  const site = await new Site(t, ["ada"]).start(), page = await open(t, site.url);

  await t.test("marks the last of 72 lines, and keeps the end of stderr", async () => {
    const filler = Array.from({ length: 70 }, (_, i) => `value_${i} = "${"some text ".repeat(4)}"`).join("\r\n");
    await openRun(page, site, (await site.run("ada", `import os\n${filler}\nos.system('true')\n`)).id);
    assert.equal(await page.locator(".listing .source").count(), 72);
    assert.deepEqual(await textsOf(page, ".source.deny[data-line='72']"), ["os.system('true')", "os.system('true')"]);
    assert.equal(await page.locator(".listing .deny").evaluate((line) => getComputedStyle(line, "::before").content), '"72"');
    assert(await inView(page.locator(".finding .source")));
    await look(page, "run-denied");

    const noisy = "import sys\nfor i in range(900):\n    print('warning number', i, 'x' * 150, file=sys.stderr)\nraise ValueError('the real cause')";
    await openRun(page, site, (await site.run("ada", noisy)).id);
    assert.match(await page.locator("#stderr").innerText(), /warning number 0 [^]*KiB in between[^]*ValueError: the real cause\s*$/);
    await look(page, "run-failed");
  });

  await t.test("lists a denial in an imported file before eleven warnings, by a path in the workspace", async () => {
    await site.ask("ada", "PUT", "/v1/files/lib/tools.py", "import os\n\nos.system('imported')\n");
    const result = await site.run("ada", `import lib.tools, pickle, sys\n${"pickle.load(sys.stdin.buffer)\n".repeat(11)}`);
    assert.deepEqual(result.files.map((file) => [file.path, file.findings.length]), [["<code>", 11], ["lib/tools.py", 1]]);
    assert(!result.text.includes("workspaces"), result.text);
    await page.goto(`${site.url}/#/`);
    await sees(page, "#recent .outcome", "process-spawn lib/tools.py, line 3 and 11 more");
    await openRun(page, site, result.id);
    assert.deepEqual(await textsOf(page, ".finding .badge"), ["deny", ...Array(11).fill("warn")]);
    assert.match((await textsOf(page, ".finding"))[0], /lib\/tools.py, line 3[^]*os.system\('imported'\)$/);
    assert.equal(await page.locator(".listing .deny").count(), 0);
    assert(!(await page.content()).includes("workspaces"));
    await look(page, "run-findings");
  });

  await t.test("shows usage and changed files, and keeps text as text", async () => {
    await site.ask("ada", "PUT", "/v1/files/old", "x");
    const code = `import os\nos.remove('old')\nopen('<b>new', 'w').write('12345')\nprint('''${markup}''', '\\u202e')\n6 * 7`;
    await openRun(page, site, (await site.run("ada", code)).id);
    assert.equal(await page.locator("#stdout pre").textContent(), `${markup} \\u{202e}\n`);
    await sees(page, "#value_repr pre", "42");
    await sees(page, ".rows li", /created\s*<b>new\s*5 B/);
    await sees(page, ".rows li", /deleted\s*old/);
    await sees(page, "dl div", /Peak memory\s*[\d.]+ MiB/);
    assert.equal(await page.locator("main img, main script, main b").count(), 0);
    assert.match(await page.title(), /^Run \w+ · gate$/);
    await look(page, "run-exited");
  });

  await t.test("follows a live run to its end", async () => {
    const { id } = await site.begin("ada");
    await page.goto(`${site.url}/#/runs/${id}`);
    await sees(page, ".empty", "when it ends");
    await look(page, "run-live");
    await site.ask("ops", "POST", `/v1/admin/runs/${id}/kill`);
    await sees(page, "dd", "cancelled because an admin killed this run");
  });
});

test("code and output reach the disk only on request, and the page says when they are gone", async (t) => {
  const site = await new Site(t, ["ada"]).start(), code = "print('private'.upper())";
  const { id } = await site.run("ada", code);
  await site.stop();
  assert(stored(site.state).includes(id) && !/private/i.test(stored(site.state)));
  await site.start("--audit-code", "--keep-output");
  const kept = await site.run("ada", code);
  await site.stop();
  await site.start();
  const page = await open(t, site.url);
  await openRun(page, site, id);
  await sees(page, ".empty", /The code is gone.*--audit-code/);
  await sees(page, ".empty", /The output is gone.*--keep-output/);
  await look(page, "run-gone");
  await openRun(page, site, kept.id);
  assert.deepEqual(await textsOf(page, ".listing .source, #stdout pre"), [code, "PRIVATE\n"]);
});
