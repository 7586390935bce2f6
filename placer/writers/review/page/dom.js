// Elements are built from nodes, never from markup, so a user's text stays text.

const $ = (id) => document.getElementById(id);

/** `name` is a tag with its classes, as in "span.badge.moved". Empty children are left out. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  element.append(...children.flat().filter(Boolean));
  return element;
}

function button(name, onclick, ...children) {
  return Object.assign(el(`button.${name}`, ...children), { onclick });
}

/** A click handler that ignores the rest of a double click: by then it would mean the next item. */
const once = (action) => (event) => event.detail > 1 || action();

function setWidth(element, share) {
  element.style.width = `${100 * share}%`;
  return element;
}

let toastTimer;
function toast(message, seconds = 3) {
  $("toast").textContent = message;
  $("toast").classList.add("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("toast").classList.remove("shown"), 1000 * seconds);
}

function warn(message) {
  Object.assign($("warning"), { textContent: message, hidden: !message });
}
