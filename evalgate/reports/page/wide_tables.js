// A table that does not fit its box says so, as phones draw no scroll bars.
for (const box of document.querySelectorAll(".scroll")) {
  const sign = Object.assign(document.createElement("p"), { className: "more-sign", hidden: true });
  box.after(sign);
  new ResizeObserver(() => {
    const hints = [];
    if (box.scrollWidth > box.clientWidth + 1) hints.push("Scroll sideways for more columns \u2192");
    if (box.scrollHeight > box.clientHeight + 1) hints.push("Scroll down for more rows \u2193");
    sign.textContent = hints.join(" \u00b7 ");
    sign.hidden = !hints.length;
  }).observe(box);
}
