// The list holds only the rows in view, however many photos there are.

const ROW_HEIGHT = 68; // As in list.css.
const SPARE_ROWS = 4;
const drawnRows = new Map();

function badgeOf(photo) {
  const state = photo.state;
  if (state !== "placed") return el(`span.badge.${state}`, STATES[state]);
  if (photo.radius_km === null) return null;
  const reach = photo.radius_km <= WIDEST_KM ? "near" : photo.radius_km <= 250 ? "far" : "vague";
  return el(`span.badge.${reach}`, `± ${distanceWords(photo.radius_km)}`);
}

function photoRowParts(photo) {
  const spot = spotOf(photo);
  const guess = photo.state === "unknown" ? "Perhaps " : "";
  const place = spot ? guess + placeName(spot) : photo.tags.join(", ");
  const word = photo.state !== "moved" && photo.word;
  const facts = [word && `“${termWords(photo, word)}”`, dayWords(dayOf(photo), "shortDay"), photo.album];
  const isOther = photo.effect === "keep" && !(spot && isSameSpot(photo.pin, spot));
  const other = isOther ? `: ${photo.pin.place?.split(",")[0] || "another pin"}` : "";
  const shown = isStale(photo) ? "stale" : photo.effect;
  const effect = shown && el(`span.effect.${shown}`, EFFECTS[shown] + other);
  return el(
    "span.summary",
    el("span.line", el("b", nameOf(photo)), badgeOf(photo)),
    el("span.line", el("span.where", place), effect),
    el("span.line", el("small", dotted(...facts))),
  );
}

function groupRowParts(group) {
  const counts = countStates(group.photos);
  const places = placesOf(group);
  const more = places.length > 1 ? ` +${places.length - 1}` : "";
  const where = places.length && placeName(places[0].spot) + more;
  const summary = dotted(countOf(group.photos.length, "photo"), where);
  const done = counts.accepted + counts.moved + counts.rejected > 0;
  return [
    el("span.lines", el("b", group.title), el("span", summary)),
    counts.placed
      ? el("span.left", `${NUMBER.format(counts.placed)} left`)
      : done && el("span.done", "✓"),
  ];
}

/** The picture stays, so that it is not loaded again. */
function fillRow(row, index) {
  const { group, photo } = items[index];
  row.className = `row ${photo ? `photo is-${photo.state}` : "group"}`;
  row.setAttribute("aria-selected", index === cursor);
  row.lastChild.replaceWith(el("span.about", photo ? photoRowParts(photo) : groupRowParts(group)));
}

function newRow(index) {
  const { photo } = items[index];
  const row = el("div", photo && pictureOf(photo), el("span"));
  row.id = `row-${index}`;
  row.onclick = () => {
    select(index);
    $("map").scrollIntoView({ block: "nearest" }); // On a phone it is above the list.
  };
  row.setAttribute("role", "option");
  row.style.top = `${index * ROW_HEIGHT}px`;
  fillRow(row, index);
  return row;
}

function drawRowsInView() {
  const { scrollTop, clientHeight } = $("list");
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const end = Math.min(items.length, (scrollTop + clientHeight) / ROW_HEIGHT + SPARE_ROWS);
  for (const [index, row] of drawnRows) {
    if (index >= first && index < end) continue;
    for (const image of row.querySelectorAll("img")) image.removeAttribute("src"); // Stops loading.
    row.remove();
    drawnRows.delete(index);
  }
  for (let index = first; index < end; index++) {
    if (!drawnRows.has(index)) drawnRows.set(index, $("rows").appendChild(newRow(index)));
  }
}

function resetList() {
  drawnRows.clear();
  $("rows").replaceChildren();
  $("rows").style.height = `${items.length * ROW_HEIGHT}px`;
}

/** Also scrolls to the cursor, with a row to spare on each side. */
function drawList() {
  const list = $("list");
  const lowest = (cursor + 2) * ROW_HEIGHT - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), (cursor - 1) * ROW_HEIGHT);
  list.setAttribute("aria-activedescendant", `row-${cursor}`);
  drawnRows.forEach(fillRow);
  drawRowsInView();
}
