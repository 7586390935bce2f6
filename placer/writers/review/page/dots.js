// The listed photos on the map, merged into one dot for each small square of the view.

const DOT_SPACING = 44;

function gatherDots(map) {
  const pixelOf = viewOf(map, DOT_SPACING);
  const squares = (256 * 2 ** map.getZoom()) / DOT_SPACING;
  const dots = new Map();
  items.forEach(({ group, photo }, index) => {
    const spot = photo && index !== cursor && spotOf(photo);
    if (!spot) return;
    const [x, y] = [mercatorX(spot.lon), mercatorY(spot.lat)];
    if (!pixelOf(x, y)) return;
    const square = `${Math.floor(x * squares)} ${Math.floor(y * squares)}`;
    if (!dots.has(square)) dots.set(square, { count: 0, index, spot, state: stateOf(photo) });
    const dot = dots.get(square);
    dot.count += 1;
    if (dot.state !== stateOf(photo)) dot.state = "mixed";
    if (!dot.inGroup && group === items[cursor].group) Object.assign(dot, { index, spot, inGroup: true });
  });
  return dots.values();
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
