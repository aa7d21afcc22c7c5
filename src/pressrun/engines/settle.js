// Runs in a loaded page, on either engine. Resolves once it can be printed, to its first problem or "".
async (webFonts, scripts) => {
  const problems = scripts ? window.pressrunProblems : [];
  if (!problems) return "a script may not leave the page";
  const pause = () => new Promise((resume) => setTimeout(resume, 10));

  if (scripts && "pressrunReady" in window) {
    let ready = false;
    const watch = async () => {
      while (!window.pressrunReady) await pause();
      await window.pressrunReady;
    };
    watch().then(() => (ready = true), (error) => problems.push(`window.pressrunReady was rejected: ${error}`));
    while (!ready && !problems.length) await pause();
  }

  // An SVG with no size of its own has no natural width, so only its load tells.
  const isImage = (src) =>
    new Promise((answer) => {
      const probe = Object.assign(new Image(), { onload: () => answer(true), onerror: () => answer(false), src });
      if (probe.naturalWidth) answer(true);
    });
  const damaged = (name) => problems.push(`the image ${name} is damaged, or is not an image`);

  for (const { dataset } of document.querySelectorAll("link[data-pressrun-image]")) {
    if (!(await isImage(dataset.pressrunImage))) damaged(dataset.pressrunSource);
  }
  for (const image of [...document.images]) {
    image.loading = "eager";
    if (!image.complete) {
      await new Promise((resume) => ["load", "error"].forEach((end) => image.addEventListener(end, resume)));
    }
    if (image.naturalWidth || !(image.currentSrc || image.getAttribute("src"))) continue;
    if (await isImage(image.currentSrc || image.src)) continue;
    if (image.closest(".pressrun-user-text")) {
      image.replaceWith(`[${image.alt || "image"}]`);
    } else {
      damaged(image.dataset.pressrunSource || image.src.slice(0, 80));
    }
  }

  // With no screen layout, nothing else asks for the fonts before the print does, which is too late.
  await Promise.allSettled([...document.fonts].map((font) => font.load()));
  for (const font of document.fonts) {
    if (font.status === "error" && webFonts.includes(font.family.replace(/^"|"$/g, ""))) {
      problems.push(`the file of the font ${font.family} is damaged, or is not a font`);
    }
  }

  // Chromium writes a destination only for an id that something links to. The head is not printed.
  for (const target of document.querySelectorAll("body[id], body [id]:not(svg *), a[name]")) {
    const link = document.createElement("a");
    link.href = `#${encodeURIComponent(target.id || target.name)}`;
    document.head.append(link);
  }
  return problems[0] ?? "";
}
