// The dialog that sums up what writing would do, does it, and takes it back.

const MAX_LISTED_PLACES = 500;
let isWorking = false;

function showWriting(title, parts, ...buttons) {
  $("writing-title").textContent = title;
  $("writing-body").replaceChildren(...parts.filter(Boolean));
  const close = button("close", () => $("writing").close(), "Close");
  $("writing-buttons").replaceChildren(...buttons.filter(Boolean), isWorking ? "" : close);
  if (!$("writing").open) $("writing").showModal();
  if (!isWorking) close.focus();
}

function showWritingProgress(progress) {
  if (isWorking && progress) $("writing-body").textContent = progress;
}

/** The dialog stays open meanwhile, so that no decision comes between a summary and its writing. */
async function work(title, path, body, show) {
  if (isWorking) return;
  isWorking = true;
  showWriting(title, []);
  await sync();
  const report = await ask(path, body).catch((error) => ({ error }));
  await sync();
  isWorking = false;
  if (!report.error) return show(report);
  showWriting("That did not work", [el("p", report.error.message)], lookAgain());
}

const dialogButton = (id, look, action, label) =>
  Object.assign(button(look, once(action), label), { id });
const lookAgain = () => dialogButton("look-again", "plain", openWriting, "Look again");

function takeBackButton(run) {
  if (!run) return null;
  const action = () => work("Taking it back…", "undo", { run: run.number }, showUndone);
  const label = `Undo the last write (${countOf(run.files, "file")})`;
  return dialogButton("take-back", "plain", action, label);
}

function placeList({ places }) {
  const lines = places.map(([place, words]) => el("li", el("b", place), `: ${words}`));
  const rest = lines.splice(MAX_LISTED_PLACES).length;
  return el("ul.places", lines, rest && el("li", `and ${countOf(rest, "smaller place")}`));
}

function leftList({ left }, isOpen) {
  const total = left.reduce((sum, [, count]) => sum + count, 0);
  const lines = left.map(([reason, count]) => el("li", `${NUMBER.format(count)}: ${reason}`));
  const title = el("summary", `${NUMBER.format(total)} left alone`);
  return total && Object.assign(el("details", title, el("ul", lines)), { open: isOpen });
}

function reportParts(report) {
  const { files, inside, failures, notes } = report;
  const where = [
    inside && `${countOf(inside, "picture")}, each after a backup`,
    files > inside && countOf(files - inside, "sidecar"),
  ];
  return [
    files && placeList(report),
    files && el("p.quiet", `Files: ${where.filter(Boolean).join("; ")}.`),
    failures && el("p.warning", `${countOf(failures, "file")} cannot be written.`),
    staleWords(report),
    ...notes.map((note) => el("p", note)),
    leftList(report, failures > 0),
  ];
}

function staleWords({ stale }) {
  const words = `${countOf(stale, "stale pin")}: written earlier, and no longer supported.`;
  return stale && el("p.stale-pins", `${words} Such a pin stays until you remove it.`);
}

function showPlan(plan, remove_stale) {
  const body = { version: plan.version, remove_stale };
  const write = () => work("Writing…", "write", body, showWritten);
  const removeStale = () => openWriting({ remove_stale: true });
  showWriting(
    plan.files ? `Write to ${countOf(plan.photos, "photo")}?` : "Nothing to write",
    reportParts(plan),
    takeBackButton(plan.run),
    plan.stale && dialogButton("remove-stale", "plain", removeStale, "Remove stale pins…"),
    plan.files && dialogButton("confirm-write", "primary", write, "Write"),
  );
}

function showWritten(report) {
  const next = el("p", "Now have your photo program read the metadata again.");
  const title = `Wrote to ${countOf(report.photos, "photo")}`;
  showWriting(title, [...reportParts(report), next], takeBackButton(report.run));
}

function showUndone(report) {
  const kept = el("p", "Your decisions are kept, so these pins can be written again.");
  showWriting(`Restored ${countOf(report.files, "file")}`, [kept, leftList(report, true)]);
}

function openWriting({ remove_stale = false } = {}) {
  $("writing").oncancel = (event) => isWorking && event.preventDefault();
  work("Checking the files…", "plan", { remove_stale }, (plan) => showPlan(plan, remove_stale));
}
