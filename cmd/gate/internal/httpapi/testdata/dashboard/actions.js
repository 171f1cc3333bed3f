// Did my action work?
const { assert, test, fs, Site, phone, eventually, open, button, sees, refreshed, press, inView, look } = require("./harness");

const card = (page, id) => page.locator(`.run[data-key="${id}"]`);

test("only the chosen run is killed", async (t) => {
  const site = await new Site(t, ["ada", "bob", "eve"]).start();
  const adas = await site.begin("ada");
  const eves = await site.begin("eve", "import os, time\nfor _ in range(4000):\n    if os.path.exists('go'): break\n    time.sleep(0.05)");
  const bobs = await site.begin("bob");
  const page = await open(t, site.url), dialog = page.getByRole("dialog"), kills = [];
  page.on("request", (request) => request.method() === "POST" && kills.push(request.url().split("/admin/")[1]));

  await t.test("by a double click", async () => {
    await button(card(page, adas.id), "Kill run").dblclick();
    await sees(dialog, "h2", `Kill run of ada, ${adas.id}?`);
    await look(page, "confirm", false);
    // Wherever the question opens, the second click of the pair may land on its button.
    await button(dialog, "Kill run").dispatchEvent("click", { detail: 2 });
    assert.deepEqual(kills, []);
    await button(dialog, "Kill run").dblclick();
    await sees(page, ".notice.done", `Killed run of ada, ${adas.id}: 1 run and 0 REPLs ended.`);
    assert.equal((await adas.answer).run.status, "cancelled");
    await sees(card(page, adas.id), ".badge", "ended");
    await look(page, "killed");
    assert.deepEqual(kills, [`runs/${adas.id}/kill`]);
    assert.deepEqual(await site.liveUsers(), ["eve", "bob"]);
  });

  await t.test("by a click after another run has ended", async () => {
    await page.mouse.move(0, 0);
    await card(page, adas.id).waitFor({ state: "detached" });
    await button(card(page, bobs.id), "Kill run").hover();
    const place = await button(card(page, bobs.id), "Kill run").boundingBox();
    fs.writeFileSync(`${site.state}/workspaces/eve/go`, "");
    await eves.answer;
    // Their alerts push the cards down.
    for (const user of ["eve", "ada"]) {
      for (let i = 0; i < 10; i++) await site.check(user, "import subprocess");
      await sees(page, ".alert", user);
    }
    const latecomer = await site.begin("ada");
    await sees(card(page, latecomer.id), ".badge", "running");
    await page.evaluate(() => {
      const now = performance.now.bind(performance);
      performance.now = () => now() + 60000;
    });
    await refreshed(page);
    const { x, y } = await button(card(page, bobs.id), "Kill run").boundingBox();
    assert(Math.hypot(x - place.x, y - place.y) < 2, `the button has moved from ${place.x}, ${place.y} to ${x}, ${y}`);
    await page.mouse.down();
    await page.mouse.up();
    await button(dialog, "Kill run").click();
    assert.equal((await bobs.answer).run.status, "cancelled");
    await eventually("only ada's new run is left", async () => (await site.liveUsers()).join() === "ada");
    await page.mouse.move(0, 0);
    await card(page, eves.id).waitFor({ state: "detached" });
  });

  await t.test("and a button that changes while it is held does what it said", async () => {
    await button(page, "Suspend eve").hover();
    await page.mouse.down();
    await site.ask("ops", "POST", "/v1/admin/users/eve/kill");
    await button(page, "Resume eve").waitFor();
    await page.mouse.up();
    await sees(dialog, "h2", "Suspend eve?");
  });
});

test("a failed emergency stop and a lost server stay in view", async (t) => {
  const site = await new Site(t, ["ada"]).start();
  for (let i = 0; i < 20; i++) await site.check("ada", `print(${i})`);
  const { answer } = await site.begin("ada");
  const page = await open(t, site.url, { viewport: phone }), failure = page.locator("#notices .failed");

  await page.context().setOffline(true);
  await press(page, "Kill everything and pause");
  await sees(page, "#notices .failed", "Kill everything and pause is not confirmed: the server cannot be reached.");
  await sees(page, "#state", "no connection");
  await look(page, "cut-off", false);
  await page.context().setOffline(false);
  await sees(page, "#state", "admitting");
  await page.getByRole("link", { name: "Past runs", exact: true }).click();
  await refreshed(page);
  assert(await inView(failure));
  await button(failure, "Dismiss").click();
  assert.equal(await failure.count(), 0);

  await press(page, "Kill everything and pause");
  await sees(page, ".notice.done", "Paused all runs: 1 run and 0 REPLs ended.");
  assert.equal((await answer).run.status, "cancelled");
  await sees(page, "#state", "paused");
  await look(page, "paused", false);
  await press(page, "Resume all runs");
  await sees(page, "#state", "admitting");

  await page.locator(".outcome").last().scrollIntoViewIfNeeded();
  assert(await page.evaluate(() => scrollY) > 500);
  await site.stop("SIGKILL");
  await sees(page, "#connection", /No connection: .* What you see is from \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC/);
  assert(await inView(page.locator("#connection")) && await inView(page.locator("#state .badge.deny")));
});
