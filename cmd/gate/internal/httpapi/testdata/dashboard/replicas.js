// One page for two replicas.
const { assert, test, env, Site, denied, open, sees, press, look } = require("./harness");

test("the page of one replica shows and kills what runs on another, and says when that one is lost", async (t) => {
  const here = new Site(t, ["ada", "eve"]);
  here.command("import", "--database", env.DATABASE);
  await here.start("--database", env.DATABASE);
  const there = await Object.assign(Object.create(here), { listen: "127.0.0.1:0" }).start("--database", env.DATABASE);
  for (let i = 0; i < 10; i++) await [here, there][i % 2].check("eve", denied);
  const { id, answer } = await there.begin("ada");
  const page = await open(t, here.url);
  await sees(page, "#state", "1 running, 0 queued, 288 MiB of 16 GiB reserved, 2 replicas");
  await sees(page, ".alert", "10 denials");
  await look(page, "replicas");
  await press(page, /^Kill run/, "Kill run");
  assert.equal((await answer).run.status, "cancelled");
  await page.goto(`${here.url}/#/runs/${id}`);
  await sees(page, "dd", "killed this run");
  await sees(page, ".listing", "time.sleep(200)");

  await page.goto(`${here.url}/#/`);
  await there.stop("SIGKILL");
  await sees(page, ".troubles", "does not answer");
  await sees(page, "#state", /1 replica$/);
  await page.goto(`${here.url}/#/runs/${id}`);
  await sees(page, ".empty", "The code is gone");
});
