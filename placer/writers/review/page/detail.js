// The panel that explains the current photo or group, and its buttons.

const WRITTEN_WITHIN_KM = 25; // `placer apply` writes undecided estimates up to this radius.
const MOSAIC_SIZE = 6;
const MAX_PLACES = 6;

const section = (title, parts) => parts.length > 0 && el("section", el("h3", title), parts);

function outcome(photo) {
  const near = photo.radius_km !== null && photo.radius_km <= WRITTEN_WITHIN_KM;
  if (!photo.path && !["unknown", "known"].includes(stateOf(photo))) return null; // No file to write.
  return {
    placed: near
      ? "Will be written, unless you reject it."
      : "Will be written only if you accept it.",
    unknown: "Too little to go on. Move it, if you know where it was.",
    known: "It came with this position, which is never changed.",
    accepted: "Will be written.",
    moved: `Will be written.${photo.lat === null ? "" : ` The estimate was ${placeName(photo)}.`}`,
    rejected: "Will not be written.",
  }[stateOf(photo)];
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
      () => moveToAlternative(index),
      el("kbd", String(index + 1)),
      words,
      chance,
    );
  });
}

function photoDetail(photo) {
  const [spot, state] = [spotOf(photo), stateOf(photo)];
  const radius = spot?.radius_km && `within ${distanceWords(spot.radius_km)}`;
  const chips = photo.evidence.map(({ term, source }) =>
    el("span.chip", term, el("small", source)),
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
      spot && el("p.quiet", dotted(radius, coordinates(spot))),
      el("p.outcome", outcome(photo)),
    ),
    section("Evidence", chips),
    state !== "moved" && section("Chance that it is within", chanceBars(photo)),
    state !== "known" && section("Or move it to", alternativeButtons(photo)),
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
    .map(({ spot, count }) => {
      const { lat, lon, radius_km } = spot;
      const move = () => moveTo(movable, { lat, lon, radius_km, place: spot.place });
      const choice = button(
        "choice",
        move,
        el("span.lines", el("b", placeName(spot))),
        countOf(count, "photo"),
      );
      return Object.assign(choice, { disabled: !movable.length });
    });
  return [
    el(
      "section",
      el("p.state", countOf(group.photos.length, "photo")),
      el("h2", group.title()),
      el(
        "p.counts",
        counts.map(([state, count]) =>
          el(`span.badge.${state}`, `${STATES[state]}: ${NUMBER.format(count)}`),
        ),
      ),
      el(
        "p.outcome",
        "A decision here goes to the photos that have none yet; once all have one, to all.",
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

function actionButtons({ photo }) {
  const action = (kind, label, key) => {
    const count = targets(kind).length;
    const amount = !photo && count > 0 && el("span.amount", NUMBER.format(count));
    const made = button(
      `action.${kind}`,
      () => act(kind),
      el("span", label, amount),
      el("kbd", key),
    );
    return Object.assign(made, { id: label.toLowerCase(), disabled: !count });
  };
  return [
    action("accepted", "Accept", "A"),
    action("moved", "Move", "M"),
    action("rejected", "Reject", "R"),
    action("cleared", "Clear", "C"),
  ];
}

function drawDetail(item) {
  if (!item) {
    $("detail").replaceChildren(
      el("section", el("h2", photos.length ? "No photo matches" : "No photos")),
    );
    return $("actions").replaceChildren();
  }
  const { group, photo } = item;
  const pictured = (photo ? [photo] : group.photos)
    .filter(({ path }) => path)
    .slice(0, MOSAIC_SIZE);
  const hero =
    pictured.length > 0 &&
    el(
      "div.hero",
      pictured.map((one) => pictureOf(one, Boolean(photo))),
    );
  $("detail").replaceChildren(el("div", hero, photo ? photoDetail(photo) : groupDetail(group)));
  $("detail").scrollTop = 0;
  $("actions").replaceChildren(...actionButtons(item));
}
