// Shortcuts and small comforts. Every page also works without this file.

const rows = [...document.querySelectorAll("[data-row]")];

function moveBy(step) {
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(0, Math.min(rows.length - 1, at + step))].querySelector("a").focus();
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    return target.form.requestSubmit();
  }
  if (target.matches("textarea, input:not([type=checkbox])")) {
    return key === "Escape" && target.blur();
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (control) {
    // A held key must not answer a whole queue.
    if (event.repeat || !control.offsetParent) return;
    control.matches("input") ? control.select() : control.click();
  } else if (rows.length && (key === "j" || key === "k")) {
    moveBy(key === "j" ? 1 : -1);
  } else if (key === "x") {
    target.closest("[data-row]")?.querySelector("input").click();
  } else {
    return;
  }
  event.preventDefault();
});

document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (document.referrer.startsWith(location.origin)) {
    event.preventDefault();
    history.back();
  }
});

const waiting = document.querySelector("[data-wait]");
if (waiting) {
  setInterval(async () => {
    const answer = await fetch(waiting.dataset.wait);
    if (answer.ok && (await answer.json()).total) location.assign(waiting.dataset.then);
  }, 1000);
}
