
const aimingMilliseconds = 3000;
let lastPointed = -Infinity;

for (const type of ["pointermove", "pointerdown"]) {
  document.addEventListener(type, (event) => {
    if (event.target.closest?.(".steady")) lastPointed = performance.now();
  });
}

// While the operator points at one list none may move, since each would push those below it.
const isAiming = () => performance.now() - lastPointed < aimingMilliseconds || byId("confirm").open ||
  matchMedia("(hover: hover)").matches && document.querySelector(".steady .action:hover") !== null;

// A list whose items keep their places while the operator aims at it or has the keyboard in it. Their figures still change.
class SteadyList {
  constructor(selector, keyOf) {
    this.element = h(`${selector}.steady`);
    this.keyOf = keyOf;
    this.items = [];
  }

  get held() {
    return this.items.length > 0 && (isAiming() || this.element.querySelector(":focus-visible") !== null);
  }

  // wanted is what the list would show if it were free, and all has the fresh state of any item.
  arrange(wanted, all = wanted) {
    if (this.held) {
      const fresh = new Map(all.map((item) => [this.keyOf(item), item]));
      wanted = this.items.map((item) => fresh.get(this.keyOf(item)) ?? item);
    }
    return this.items = wanted;
  }

  release() {
    this.items = [];
  }
}
