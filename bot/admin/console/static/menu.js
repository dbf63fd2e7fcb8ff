// On a phone the menu scrolls sideways, and the present page may lie beyond its edge.
document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
