// The listed photos on the map, merged into one dot for each small square of the view.

const DOT_SPACING = 44;

function gatherDots(map) {
  const pixelOf = viewOf(map, DOT_SPACING);
  const squares = Math.ceil((256 * 2 ** map.getZoom()) / DOT_SPACING);
  const dots = new Map();
  items.forEach(({ group, photo }, index) => {
    const spot = photo && index !== cursor && spotOf(photo);
    if (!spot) return;
    const [x, y] = [mercatorX(spot.lon), mercatorY(spot.lat)];
    const pixel = pixelOf(x, y);
    if (!pixel) return;
    const square = Math.floor(x * squares) + squares * Math.floor(y * squares);
    const dot = {
      count: 1,
      index,
      spot,
      pixel,
      state: photo.state,
      inGroup: group === items[cursor].group,
    };
    if (dots.has(square)) merge(dots.get(square), dot);
    else dots.set(square, dot);
  });
  return withoutOverlaps(dots.values());
}

/** The merged dot stands for a photo of the current group, if it holds one. */
function merge(dot, other) {
  dot.count += other.count;
  if (dot.state !== other.state) dot.state = "mixed";
  if (other.inGroup && !dot.inGroup)
    Object.assign(dot, other, { count: dot.count, state: dot.state });
}

function withoutOverlaps(dots) {
  const kept = [];
  for (const dot of dots) {
    const [x, y] = dot.pixel;
    const near = kept.find(
      ({ pixel }) => Math.hypot(pixel[0] - x, pixel[1] - y) < DOT_SPACING * 0.7,
    );
    if (near) merge(near, dot);
    else kept.push(dot);
  }
  return kept;
}

/** Dots outside the current group are faint. While moving, a dot lends its exact position. */
function drawDots(map, layer) {
  layer.clearLayers();
  for (const { count, index, spot, state, inGroup } of gatherDots(map)) {
    const label = count > 999 ? `${Math.round(count / 1000)}k` : count > 1 && String(count);
    const element = el(`span.dot.${state}${inGroup ? "" : ".faint"}`, label);
    const title = count > 1 ? countOf(count, "photo") : nameOf(items[index].photo);
    markerAt(map, spot, element, { title, zIndexOffset: inGroup ? 1000 : 0 })
      .on("click", () => (moving ? finishMove(spot) : select(index)))
      .addTo(layer);
  }
}
