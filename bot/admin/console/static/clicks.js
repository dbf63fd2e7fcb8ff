// Keeps a click from landing on a button that the owner has not looked at.
//
// A button is locked for a moment when it has just been pressed, when it comes to lie under the
// pointer that has just clicked, and when it takes the place of another. All others work at once.
// This is no module, because it has to run before the page can be clicked.
const clicks = (() => {
  const SECOND_CLICK_MS = 1000;
  const NOTICING_MS = 500;
  const SLIP_PX = 24;
  const CONTROLS = "button, [type=checkbox], [type=radio]";

  // What the page before this one was like, if a click there has led here.
  const left = (document.referrer && JSON.parse(sessionStorage.clicks ?? "null")) || {};
  delete sessionStorage.clicks;
  let { click, places = [] } = left;
  let isLoaded = false;
  let timer;
  const lockedUntil = new Map();

  const controls = () => [...document.querySelectorAll(CONTROLS)];
  const isLocked = (control) => lockedUntil.size > 0 && lockedUntil.get(meaning(control)) > Date.now();
  const untilSettled = () => Math.max(0, (click?.until ?? 0) - Date.now());
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const underPointer = (place) => untilSettled() > 0 && overlap(place, click);

  // What a control does. It stays the same when the page is drawn again.
  function meaning(control) {
    const hidden = control.form?.querySelectorAll("[type=hidden]:not([name=once], [name=back])") ?? [];
    return JSON.stringify([control.id, control.name, control.textContent, control.value, ...[...hidden].map(({ value }) => value)]);
  }

  function visiblePlaces() {
    return controls().flatMap((control) => {
      const box = control.getBoundingClientRect();
      const frame = control.closest("main")?.getBoundingClientRect() ?? box;
      const [top, bottom] = [Math.max(box.top, frame.top), Math.min(box.bottom, frame.bottom)];
      // What a closed <details> holds has a box too.
      if (top >= bottom || control.checkVisibility?.({ visibilityProperty: true }) === false) return [];
      return { meaning: meaning(control), left: box.left, right: box.right, top, bottom };
    });
  }

  function lock(what, until) {
    lockedUntil.set(what, Math.max(until, lockedUntil.get(what) ?? 0));
  }

  function showLocks() {
    clearTimeout(timer);
    for (const [what, until] of lockedUntil) if (until <= Date.now()) lockedUntil.delete(what);
    for (const control of controls()) control.ariaDisabled = isLocked(control) ? "true" : null;
    if (lockedUntil.size) timer = setTimeout(showLocks, Math.min(...lockedUntil.values()) - Date.now());
  }

  function lockArrivals() {
    const before = places;
    places = visiblePlaces();
    for (const place of places) {
      const isSame = (old) => old.meaning === place.meaning;
      const hasComeUnderPointer = underPointer(place) && !before.filter(isSame).some(underPointer);
      const hasDisplaced = before.some((old) => !isSame(old) && overlap(old, place));
      if (hasComeUnderPointer) lock(place.meaning, click.until);
      if (hasComeUnderPointer || hasDisplaced) lock(place.meaning, Date.now() + NOTICING_MS);
    }
    showLocks();
  }

  addEventListener("click", (event) => {
    const control = event.target.closest(CONTROLS);
    noteMove(); // A scroll is reported only with the next frame.
    if (control && (isLoaded ? isLocked(control) : click)) {
      event.preventDefault();
      event.stopImmediatePropagation();
      lock(meaning(control), Date.now() + NOTICING_MS); // A burst of clicks counts as one.
    } else if (event.isTrusted && event.target.closest(`a, summary, ${CONTROLS}`)) {
      const { clientX: x, clientY: y } = event;
      const until = Date.now() + SECOND_CLICK_MS;
      click = { until, left: x - SLIP_PX, right: x + SLIP_PX, top: y - SLIP_PX, bottom: y + SLIP_PX, isHere: true };
      if (control?.matches("button")) lock(meaning(control), until);
    }
    showLocks();
  }, true);

  // Whoever types into a form has looked at it.
  addEventListener("input", ({ target }) => {
    if (target.matches(CONTROLS)) return;
    if (click) click.until = 0;
    for (const control of target.form?.elements ?? []) lockedUntil.delete(meaning(control));
    showLocks();
  });

  // What the owner moves is no surprise. Just after a click it is the page that moves, to an anchor.
  function noteMove() {
    if (isLoaded && location.hash && untilSettled()) lockArrivals();
    else if (isLoaded) places = visiblePlaces();
  }
  for (const name of ["scroll", "resize"]) addEventListener(name, noteMove, true);

  addEventListener("pagehide", () => {
    if (!click?.isHere) return;
    const scrolled = document.querySelector("main")?.scrollTop;
    const locks = [...lockedUntil];
    sessionStorage.clicks = JSON.stringify({ click: { ...click, isHere: false }, places, locks, scrolled, path: location.pathname });
  });

  addEventListener("DOMContentLoaded", () => {
    const main = document.querySelector("main");
    const isAfterAction = left.path === location.pathname && new URLSearchParams(location.search).has("notice");
    if (isAfterAction && !main.querySelector("#notice")) main.scrollTop = left.scrolled;
    // However slow the page was, the pointer may still be there.
    if (click) click.until = Math.max(click.until, Date.now() + NOTICING_MS);
    for (const [what, until] of left.locks ?? []) lock(what, until);
    isLoaded = true;
    lockArrivals();
    const changes = { subtree: true, childList: true, attributeFilter: ["hidden", "open", "style"] };
    new MutationObserver(lockArrivals).observe(document.body, changes);
  });

  return { untilSettled, lockArrivals };
})();
