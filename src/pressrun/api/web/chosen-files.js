// A browser will not read a chosen file that has changed on disk since, and says only that the request failed.

/** Empties each input of the form that holds such a file, and throws an error that asks for it again. */
export async function refuseChangedFiles(form) {
  const changed = new Map();
  for (const input of form.querySelectorAll("input[type=file]:enabled")) {
    for (const file of input.files) if (!(await isReadable(file))) changed.set(file.name, input);
  }
  if (!changed.size) return;
  const inputs = [...changed.values()];
  for (const input of inputs) input.value = "";
  inputs[0].focus();
  const names = [...changed.keys()].join(", ");
  throw new Error(`${names} changed or moved after you chose it. Choose it again.`);
}

async function isReadable(file) {
  // A slice of an empty file is given without a look at the disk.
  const start = file.size ? file.slice(0, 1) : file;
  return start.arrayBuffer().then(
    () => true,
    () => false,
  );
}
