
const aimingMilliseconds = 3000;

// Whatever grows or shrinks above it, what is under the pointer stays there.
function keepingAim(change) {
  const target = document.querySelector(".steady :is(a, button):hover"), before = target?.getBoundingClientRect().top;
  change();
  const moved = target?.isConnected && target.getBoundingClientRect().top - before;
  if (moved) scrollBy(0, moved);
}

// A list whose items keep their places while the operator aims at it or has the keyboard in it. Their figures still change.
class SteadyList {
  constructor(selector, keyOf) {
    this.element = h(`${selector}.steady`);
    this.keyOf = keyOf;
    this.items = [];
    this.pointedAt = -Infinity;
    this.element.onpointermove = this.element.onpointerdown = () => void (this.pointedAt = performance.now());
  }

  // A finger leaves :hover behind on what it touched, so there only the time counts.
  get held() {
    return this.items.length > 0 && (
      performance.now() - this.pointedAt < aimingMilliseconds || byId("confirm").open || this.element.querySelector(":focus-visible") !== null ||
      !matchMedia("(pointer: coarse)").matches && this.element.querySelector(".action:hover") !== null);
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
