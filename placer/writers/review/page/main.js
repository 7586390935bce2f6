// Unpacks the data that writer.py embedded, and connects the controls.

async function unpack(kind) {
  const parts = [...document.querySelectorAll(`script[data-kind=${kind}]`)].map((element) => {
    const text = atob(element.textContent);
    element.remove();
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new Response(
      new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
    ).json();
  });
  return (await Promise.all(parts)).flat();
}

/** Rows that are alike in every way are told apart by their order, so each has its own decision. */
function setPhotos(rows) {
  const seen = new Map();
  photos = rows;
  photos.forEach((photo, row) => {
    const repeats = seen.get(photo.photo_key) ?? 0;
    seen.set(photo.photo_key, repeats + 1);
    photo.photo_key -= repeats;
    photo.estimate_key -= repeats;
    photo.row = row;
  });
}

function connectControls() {
  $("undo").onclick = undo;
  $("download").onclick = downloadDecisions;
  $("show-help").onclick = () => $("help").showModal();
  $("show-all").onclick = showAllPhotos;
  $("cancel-move").onclick = cancelMove;
  $("town").oninput = findMatches;
  $("precision").onchange = () => $("town").focus();
  $("query").oninput = rearrange;
  $("list").onscroll = drawRowsInView;
  for (const id of ["grouping", "order", "show"]) $(id).onchange = rearrange;
  // A menu that was used by pointer hands the keys back to the list.
  for (const menu of document.querySelectorAll(".filters select")) {
    menu.addEventListener("change", () => menu.matches(":hover") && $("list").focus());
  }
  for (const name of Object.keys(TILE_SERVERS))
    $("streets").add(new Option(`${name} (online)`, name));
  $("streets").value = streets;
  $("streets").onchange = () => switchStreets($("streets").value, session());
  new ResizeObserver(drawRowsInView).observe($("list"));
  addEventListener("keydown", onKey);
  addEventListener("storage", ({ key }) => {
    if (key !== STORAGE_KEY) return;
    loadDecisions(); // Another tab has this page open.
    select(cursor, false);
  });
}

/** All that a reload would lose. Decisions are among it, for a browser that cannot store them. */
function session() {
  const { lat, lng } = map.getCenter();
  const row = items[cursor]?.photo?.row;
  return {
    decisions,
    undoSteps,
    row,
    view: currentView(),
    centre: [lat, lng],
    zoom: map.getZoom(),
  };
}

function resume(saved) {
  ({ decisions, undoSteps } = saved);
  attachDecisions();
  for (const id of VIEW_CONTROLS) $(id).value = saved.view[id];
  rearrange();
  map.setView(saved.centre, saved.zoom, { animate: false });
  select(
    items.findIndex(({ photo }) => photo?.row === saved.row),
    false,
  );
}

function begin() {
  if (!photos.some((photo) => photo.taken)) {
    $("grouping").value = photos.some((photo) => photo.album) ? "album" : "place";
  }
  rearrange();
  const first = items.findIndex(({ photo }) => photo && stateOf(photo) === "placed");
  if (first > 1) select(first);
}

async function start() {
  const parts = await Promise.all(["photos", "thumbnails", "countries", "towns"].map(unpack));
  setPhotos(parts[0]);
  [thumbnails] = parts[1];
  setCountries(parts[2]);
  setTowns(parts[3]);
  loadDecisions();
  setUpMap();
  connectControls();
  if (beforeSwitch) resume(beforeSwitch);
  else begin();
  $("list").focus({ preventScroll: true });
  document.body.removeAttribute("aria-busy");
}

start().catch((error) => {
  warn(
    `This page cannot start (${error.message}). Open it in a recent browser, or write it again.`,
  );
  throw error;
});
