// Loads the data from `source`, and connects the controls.

function connectControls() {
  $("undo").onclick = undo;
  $("show-help").onclick = () => $("help").showModal();
  $("show-all").onclick = showAllPhotos;
  for (const filter of ["due", "stale"]) {
    $(`show-${filter}`).onclick = () => {
      $("show").value = $("show").value === filter ? "all" : filter;
      rearrange();
      $("list").focus();
    };
  }
  for (const action of $("actions").children) action.onclick = once(() => act(action.value));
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
  $("streets").onchange = async () => switchStreets($("streets").value, await session());
  new ResizeObserver(drawRowsInView).observe($("list"));
  addEventListener("keydown", onKey);
  source.connect();
}

/** All that a reload would lose. */
async function session() {
  const { lat, lng } = map.getCenter();
  return {
    ...(await source.carried()),
    undoSteps,
    mark: cursorMark(),
    view: currentView(),
    centre: [lat, lng],
    zoom: map.getZoom(),
  };
}

function resume(saved) {
  ({ undoSteps } = saved);
  for (const id of VIEW_CONTROLS) $(id).value = saved.view[id];
  rearrange();
  map.setView(saved.centre, saved.zoom, { animate: false });
  select(indexOfMark(saved.mark), false);
}

function begin() {
  if (!photos.some((photo) => photo.taken)) {
    $("grouping").value = photos.some((photo) => photo.album) ? "album" : "place";
  }
  rearrange();
}

async function start() {
  const [basemap] = await Promise.all([source.loadMap(), source.load()]);
  setCountries(basemap.countries);
  setTowns(basemap.towns);
  setKnownTowns(basemap.known);
  setUpMap();
  connectControls();
  if (beforeSwitch) resume(beforeSwitch);
  else begin();
  $("list").focus({ preventScroll: true });
  document.body.removeAttribute("aria-busy");
}

start().catch((error) => {
  warn(`This page cannot start: ${error.message}. It needs a recent browser.`);
  throw error;
});
