// Puts a document in a warm tab, and resolves when its stylesheets and images have loaded.
async (html, imageUrls) => {
  document.open();
  // Added after open(), which drops every listener.
  const loaded = new Promise((resume) => addEventListener("load", resume, { once: true }));
  document.write(html);
  document.close();

  // Only the print would ask for CSS backgrounds, and it does not wait for them. Holding the images
  // keeps them in the tab's cache.
  const before = window.pressrunImages ?? new Map();
  const held = (window.pressrunImages = new Map());
  const loading = imageUrls.map((url) => {
    const image = before.get(url) ?? Object.assign(new Image(), { src: url });
    held.set(url, image);
    return image.complete || new Promise((resume) => (image.onload = image.onerror = resume));
  });
  await Promise.all([loaded, ...loading]);
}
