// The elements whose text takes part in the page but has no size, no colour or no opacity. axe-core passes over these.
() => {
  const isTransparent = (colour) => /^rgba\(.*, 0\)$|\/ 0\)$/.test(colour);
  const ancestry = (element) => (element ? [element, ...ancestry(element.parentElement)] : []);
  const selector = (element) => axe.utils.getSelector(element);

  function fault(element) {
    const style = getComputedStyle(element);
    const styles = ancestry(element).map((each) => getComputedStyle(each));
    if (parseFloat(style.fontSize) < 2) return "it has no size";
    const drawnOtherwise =
      styles.some((each) => each.backgroundClip.includes("text")) ||
      style.textShadow !== "none" ||
      parseFloat(style.webkitTextStrokeWidth) > 0;
    if (isTransparent(style.webkitTextFillColor) && !drawnOtherwise) return "its colour is transparent";
    // With a transition, it is waiting to fade in.
    if (styles.some((each) => each.opacity === "0" && !parseFloat(each.transitionDuration))) return "its opacity is 0";
  }

  // A control's text is often hidden on purpose: behind an icon, or until the pointer is over it.
  const exempt = "[aria-hidden=true], [inert], [role=tooltip], a, button, svg";
  axe.setup();
  try {
    return [...document.querySelectorAll("body, body *")]
      .filter((element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()))
      .filter((element) => element.checkVisibility({ visibilityProperty: true }) && !element.closest(exempt))
      .filter(fault)
      .map((element) => ({ target: [selector(element)], html: element.outerHTML.slice(0, 300), why: fault(element) }));
  } finally {
    axe.teardown();
  }
}
