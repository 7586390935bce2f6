// The panel that explains the current photo or group, and its buttons.

const MOSAIC_SIZE = 6;
const MAX_PLACES = 6;

const section = (title, parts) => parts.length > 0 && el("section", el("h3", title), parts);

function inFileLines({ pin }) {
  if (!pin) return [];
  const origin = ["accepted", "moved"].includes(pin.decision) ? `${pin.decision} by you` : "estimate";
  return [
    el("p", placeName(pin)),
    el("p.quiet.in-file-spot", dotted(origin, radiusWords(pin), coordinates(pin))),
  ];
}

function chanceBars(photo) {
  return CHANCE_KM.filter((km) => photo[`p_${km}km`] !== null).map((km) => {
    const chance = photo[`p_${km}km`];
    const bar = el("span.bar", setWidth(el("i"), chance));
    return el("div.chance", el("span", distanceWords(km)), bar, el("b", percent(chance)));
  });
}

function alternativeButtons(photo) {
  return photo.alternatives.slice(0, 9).map((other, index) => {
    const away = photo.lat !== null && `${distanceWords(distanceKm(photo, other))} away`;
    const words = el("span.lines", el("b", placeName(other)), away && el("span", away));
    const chance = other.probability !== null && percent(other.probability);
    return button(
      "choice",
      once(() => moveToAlternative(index)),
      el("kbd", String(index + 1)),
      words,
      chance,
    );
  });
}

function photoDetail(photo) {
  const [spot, state] = [spotOf(photo), photo.state];
  const estimate = state === "moved" && estimateOf(photo);
  const isNarrowed = spot && photo.accepted_km < photo.radius_km;
  const narrowed = isNarrowed && radiusWords(vouchedFor(photo));
  const chips = photo.evidence.map(({ term, source }) =>
    el("span.chip", termWords(photo, term), el("small", source)),
  );
  const words = [photo.title, photo.caption, photo.tags.join(", "), photo.album, photo.id];
  return [
    el("p.caption", el("b", nameOf(photo)), el("span", takenWords(photo))),
    el(
      "section",
      el(`p.state.${state}`, STATES[state]),
      el(
        `h2.is-${state}`,
        spot ? (state === "unknown" ? "Perhaps " : "") + placeName(spot) : "Somewhere unknown",
      ),
      spot && el("p.quiet.spot", dotted(radiusWords(spot), coordinates(spot))),
      el("p.outcome", outcomeOf(photo)),
      isOpen(photo) && narrowed && el("p.quiet", `Once accepted, it is ${narrowed}.`),
      estimate && el("p.quiet", `The estimate was ${placeName(estimate)}.`),
    ),
    section("In the file", inFileLines(photo)),
    section("Evidence", chips),
    state !== "moved" && section("Chance that it is within", chanceBars(photo)),
    !isFixed(photo) && section("Or move it to", alternativeButtons(photo)),
    section("Tell placer", source.statements(photo)),
    section(
      "Photo",
      words.filter(Boolean).map((line) => el("p.quiet", line)),
    ),
  ];
}

function groupDetail(group) {
  const counts = Object.entries(countStates(group.photos)).filter(([, count]) => count);
  const movable = targets("moved", true);
  const places = placesOf(group)
    .slice(0, MAX_PLACES)
    .map(({ spot: own, count }) => {
      const spot = vouchedFor(own);
      const choice = button(
        "choice",
        once(() => moveToGroupsPlace(targets("moved", true), spot)),
        el("span.lines", el("b", placeName(spot)), el("span", radiusWords(spot))),
        countOf(count, "photo"),
      );
      return Object.assign(choice, { disabled: !movable.length });
    });
  return [
    el(
      "section",
      el("p.state", countOf(group.photos.length, "photo")),
      el("h2", group.title),
      el(
        "p.counts",
        counts.map(([state, count]) =>
          el(`span.badge.${state}`, `${STATES[state]}: ${NUMBER.format(count)}`),
        ),
      ),
      el(
        "p.outcome",
        "A decision here goes to the photos that have none yet. It never overrules one that you made on a single photo.",
      ),
    ),
    section(
      movable.length
        ? `Move ${countOf(movable.length, "photo")} to one of its places`
        : "Its places",
      places,
    ),
  ];
}

function drawActions(item) {
  for (const action of $("actions").children) {
    const count = targets(action.value).length;
    action.disabled = !count;
    action.querySelector(".amount").textContent = count && !item.photo ? NUMBER.format(count) : "";
  }
}

function heroOf({ group, photo }) {
  const pictured = (photo ? [photo] : group.photos).filter(({ path }) => path);
  const pictures = pictured.slice(0, MOSAIC_SIZE).map((one) => pictureOf(one, Boolean(photo)));
  return pictures.length > 0 && el("div.hero", pictures);
}

let detailed; // The item in the panel. While it stays, so do its pictures and the scroll position.

function drawDetail(item) {
  drawActions(item);
  const nothing = () => el("section", el("h2", photos.length ? "No photo matches" : "No photos"));
  const parts = !item ? nothing() : item.photo ? photoDetail(item.photo) : groupDetail(item.group);
  if (item && item === detailed) return $("detail").lastChild.replaceWith(el("div", parts));
  $("detail").replaceChildren(...[item && heroOf(item), el("div", parts)].filter(Boolean));
  $("detail").scrollTop = 0;
  detailed = item;
}
