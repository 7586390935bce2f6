// The map, and the current photo on it.

const OFFLINE_ZOOM = 11; // Closer than this, outlines and towns show next to nothing.
const ROUND_UP_TO_KM = 500; // A wider circle is visibly not round on this projection.
const AIM_PIXELS = 3;
const CREDITS = "Natural Earth · GeoNames (CC BY)";
const STREET_CREDITS = {
  OpenStreetMap: "© OpenStreetMap contributors",
  OpenTopoMap: "© OpenStreetMap contributors, SRTM · © OpenTopoMap (CC BY-SA)",
};

const map = L.map("map", {
  keyboard: false,
  zoomControl: false,
  worldCopyJump: true,
  minZoom: 1,
  maxZoom: 17,
});
const [labelLayer, dotLayer, currentLayer] = [0, 1, 2].map(() => L.layerGroup().addTo(map));

function setUpMap() {
  map.setView([25, 10], 2).createPane("labels").style.zIndex = 450;
  map.attributionControl.setPrefix("Leaflet");
  L.control.zoom({ position: "bottomright" }).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);
  const land = new Land({ attribution: CREDITS }).addTo(map);
  matchMedia("(prefers-color-scheme: dark)").onchange = () => land.redraw();
  if (streets) {
    L.tileLayer(`${TILE_SERVERS[streets]}/{z}/{x}/{y}.png`, {
      attribution: STREET_CREDITS[streets],
    })
      .once("tileerror", () =>
        toast(`${streets} sent no map. Check the network, or try the other one.`, 8),
      )
      .on("tileload tileerror", ({ type }) =>
        $("map").classList.toggle("streets", type === "tileload"),
      )
      .addTo(map);
  }
  map.on("moveend", redrawSoon);
  map.on("click", ({ latlng }) => moving && moveTo(moving, spotAt(latlng)));
  new ResizeObserver(() => map.invalidateSize()).observe($("map"));
}

/** A click on a map of a continent is not exact to the kilometre, whatever precision is chosen. */
function spotAt(latlng) {
  const aimKm = distanceKm(latlng, map.unproject(map.project(latlng).add([AIM_PIXELS, 0])));
  const radius_km = Math.max(Number($("precision").value), Number(aimKm.toPrecision(1)));
  return { lat: latlng.lat, lon: latlng.wrap().lng, radius_km };
}

let redrawTimer;
function redrawSoon() {
  clearTimeout(redrawTimer);
  redrawTimer = setTimeout(() => {
    drawLabels(map, labelLayer);
    drawDots(map, dotLayer);
  }, 40);
}

function fitMap(points) {
  if (!points.length) return;
  const middle = points[0][1];
  const bounds = L.latLngBounds(points.map(([lat, lon]) => [lat, lonNear(lon, middle)]));
  const padding = map.getSize().multiplyBy(0.14);
  map.fitBounds(bounds, { padding, maxZoom: streets ? 15 : OFFLINE_ZOOM, animate: false });
}

function fitPhotos(some) {
  fitMap(
    some
      .map(spotOf)
      .filter(Boolean)
      .map(({ lat, lon }) => [lat, lon]),
  );
}

/** A photo with no place is shown among those of its group, where it most likely belongs. */
function showOnMap({ group, photo }) {
  const spot = photo && spotOf(photo);
  const pin = photo?.pin ? [[photo.pin.lat, photo.pin.lon]] : [];
  if (spot) fitMap([[spot.lat, spot.lon], ...pin, ...circleAround(spot, spot.radius_km ?? 0)]);
  else if (pin.length) fitMap(pin);
  else fitPhotos(group.photos);
}

function drawCurrent(photo) {
  currentLayer.clearLayers();
  redrawSoon();
  if (!photo) return;
  photo.alternatives.slice(0, 9).forEach((other, index) => {
    markerAt(map, other, el("span.other", String(index + 1)), {
      title: placeName(other),
      zIndexOffset: 2000,
    })
      .on("click", () => moveToAlternative(index))
      .addTo(currentLayer);
  });
  const [spot, state] = [spotOf(photo), photo.state];
  if (photo.pin && !(spot && isSameSpot(spot, photo.pin))) {
    const options = { interactive: false, zIndexOffset: 2500 };
    markerAt(map, photo.pin, el("span.in-file", "In the file"), options).addTo(currentLayer);
  }
  if (!spot) return;
  const options = { draggable: !isFixed(photo), zIndexOffset: 3000 };
  const pin = markerAt(map, spot, el(`span.pin.${state}`), options).addTo(currentLayer);
  pin.on("dragend", () => moveTo([photo], spotAt(pin.getLatLng()), true));
  pin.on("click", () => moving && finishMove(spot));
  if (spot.radius_km) {
    const { lat, lng } = pin.getLatLng();
    const style = { className: `radius ${state}`, interactive: false };
    const circle =
      spot.radius_km < ROUND_UP_TO_KM
        ? L.circle([lat, lng], { ...style, radius: 1000 * spot.radius_km })
        : L.polygon(circleAround({ lat, lon: lng }, spot.radius_km), style);
    circle.addTo(currentLayer);
  }
}
