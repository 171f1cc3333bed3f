
const ended = ({ runs, repls, unreached_replicas: unreached }) => `${several(runs, "run")} and ${several(repls, "REPL")} ended` +
  (unreached ? `; ${several(unreached, "replica")} did not answer, and will learn of it from the database` : "");

// Each action's words. A target is {user, id, action, code}, or as much of that as the action needs.
const actions = {
  killRun: ({ user, id, action, code }) => ({
    label: "Kill run", name: `Kill run of ${user}, ${id}`, path: `runs/${id}/kill`, danger: true,
    consequence: `${action === "step" ? "This step ends together with its REPL. " : ""}Its code begins: ${code}`,
    done: (killed) => `Killed run of ${user}, ${id}: ${ended(killed)}.`,
  }),
  suspend: ({ user }) => ({
    label: "Suspend", name: `Suspend ${user}`, path: `users/${user}/kill`, danger: true,
    consequence: "This kills the user's runs and REPLs, and refuses their new runs and uploads until you resume them.",
    done: (killed) => `Suspended ${user}: ${ended(killed)}.`,
  }),
  resume: ({ user }) => ({
    label: "Resume", name: `Resume ${user}`, path: `users/${user}/resume`,
    consequence: "The user may run code and upload files again.", done: () => `Resumed ${user}.`,
  }),
  killAll: () => ({
    label: "Kill everything and pause", name: "Kill everything and pause", path: "kill", danger: true,
    consequence: "This kills every user's runs and REPLs, and refuses new ones until you resume.",
    done: (killed) => `Paused all runs: ${ended(killed)}.`,
  }),
  resumeAll: () => ({
    label: "Resume all runs", name: "Resume all runs", path: "resume",
    consequence: "Users may run code again, except for those who are suspended.", done: () => "Resumed all runs.",
  }),
};

// A button that is off keeps its place and the focus.
function actionButton(kind, target = {}, off = false) {
  const { label, name, danger } = actions[kind](target);
  return h("button.action", {
    class: danger ? "danger" : "primary", "aria-label": name, "aria-disabled": off && "true",
    "data-action": JSON.stringify([kind, target]),
  }, label);
}

// The page may refresh between the press and the click, so the action is read at the press.
let pressed = null;

function notePress(event) {
  const button = event.target.closest?.("[data-action]");
  pressed = button && { button, action: button.dataset.action };
}

function onActionClick(event) {
  const button = event.target.closest("[data-action]");
  const press = pressed;
  pressed = null;
  if (!button || button.ariaDisabled || event.detail > 1) return;
  const [kind, target] = JSON.parse(press?.button === button ? press.action : button.dataset.action);
  confirmAction(actions[kind](target));
}

function confirmAction(action) {
  show(byId("question"), `${action.name}?`);
  show(byId("consequence"), action.consequence);
  show(byId("proceed"), action.label);
  byId("proceed").className = action.danger ? "danger" : "primary";
  // The second half of a double click may land on either button, and is no answer.
  const answer = (proceed) => (event) => {
    if (event.detail > 1) return;
    byId("confirm").close();
    if (proceed) perform(action);
  };
  byId("cancel").onclick = answer(false);
  byId("proceed").onclick = answer(true);
  byId("confirm").showModal();
}

async function perform(action) {
  const report = addNotice();
  report("pending", `${action.name}: waiting for the server…`);
  try {
    report("done", action.done(await request("POST", action.path)));
  } catch (failure) {
    report("failed", failure.code
      ? `${action.name} failed: ${failure.message}.`
      : `${action.name} is not confirmed: ${failure.message}. It may not have happened; try again.`);
  }
  await refresh();
}

// A notice stays until it is dismissed. One that is dismissed while it waits comes back with the result.
function addNotice() {
  const text = h("span"), dismiss = h("button", "Dismiss"), notice = h("li", text, dismiss), { signal } = session;
  dismiss.onclick = () => {
    const neighbour = notice.nextElementSibling ?? notice.previousElementSibling;
    notice.remove();
    (neighbour?.querySelector("button") ?? document.querySelector("main h2"))?.focus({ preventScroll: true });
  };
  return (kind, message) => {
    if (signal.aborted) return;
    notice.className = `notice ${kind}`;
    show(text, message, " ", timeOf(new Date().toISOString()));
    if (!notice.isConnected) byId("notices").prepend(notice);
    byId("notices").scrollTop = 0;
  };
}

document.addEventListener("pointerdown", notePress);
document.addEventListener("keydown", notePress);
document.addEventListener("click", onActionClick);
