// What gardenlet takes from one seed to the next for an Extension.

/** Not `providerStatus`, and of the listed objects not the uid or the owners. */
export async function saveState(api, { metadata, status: { state, resources = [] } }) {
  const objects = await Promise.all(
    resources.map(async ({ resourceRef }) => {
      const object = await api.get(resourceRef.kind, metadata.namespace, resourceRef.name);
      const { name, namespace, labels, annotations, finalizers } = object.metadata;
      return { ...object, metadata: { name, namespace, labels, annotations, finalizers } };
    }),
  );
  return { status: { state, resources }, objects };
}

/** The status comes first, so for a moment it lists objects that do not exist. */
export async function restoreState(api, { metadata: { namespace, name } }, { status, objects }) {
  await api.patch("Extension", namespace, `${name}/status`, { status });
  for (const object of objects) await api.create(object);
}
