// The keyboard. Each action hears whether Shift is down, which means "the whole group".

const step = (by) => (shift) => (shift ? selectGroup(by) : select(cursor + by));
const showAllPhotos = () => fitPhotos(items.map(({ photo }) => photo).filter(Boolean));

const KEYS = {
  j: step(1),
  k: step(-1),
  arrowdown: step(1),
  arrowup: step(-1),
  home: () => select(0),
  end: () => select(items.length),
  n: selectNextToReview,
  a: (shift) => act("accepted", shift),
  r: (shift) => act("rejected", shift),
  m: (shift) => act("moved", shift),
  c: (shift) => act("cleared", shift),
  u: undo,
  w: showAllPhotos,
  "+": () => map.zoomIn(),
  "=": () => map.zoomIn(),
  "-": () => map.zoomOut(),
  "/": () => $("query").select(),
  "?": () => $("help").showModal(),
  ...Object.fromEntries(
    [..."123456789"].map((digit) => [digit, () => moveToAlternative(digit - 1)]),
  ),
};

const DECIDING_KEYS = /^[ar1-9]$/i; // Held down, they would decide on photos that nobody saw.

function actionFor({ key, target, ctrlKey, metaKey, altKey, shiftKey, isComposing, repeat }) {
  if (document.querySelector("dialog[open]") || altKey || isComposing) return null;
  const typing = target.matches("input, select");
  if (ctrlKey || metaKey) return key === "z" && !shiftKey && !typing && undo;
  if (moving) return (key === "Escape" || !target.matches("select, button")) && movingAction(key);
  if (!typing) return !(repeat && DECIDING_KEYS.test(key)) && KEYS[key.toLowerCase()];
  return target === $("query") && ["Enter", "ArrowDown"].includes(key) && (() => $("list").focus());
}

function onKey(event) {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action(event.shiftKey);
}
